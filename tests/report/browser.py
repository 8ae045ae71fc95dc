"""Pages in headless Chromium, watched for errors and requests."""

import os
import shutil
from contextlib import contextmanager

import pytest

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


def _missing(what):
    if "browser" in os.environ.get("PODTRUTH_TEST_REQUIRE", ""):
        pytest.fail(f"PODTRUTH_TEST_REQUIRE asks for a browser, and {what}")
    pytest.skip(what)


@contextmanager
def chromium():
    """Keep it no longer than a module: its event loop is in the way of other tests' loops."""
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        _missing("no chromium is on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        _missing("playwright is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=QUIET, chromium_sandbox=os.geteuid() != 0
        )
        try:
            yield browser.new_context()  # one for all pages, which is quicker
        finally:
            browser.close()


@contextmanager
def opened(browser, path, width=1280, height=900, color_scheme="light", address=""):
    """A page that must end without an error, a dialog, or a request for anything but itself."""
    page = browser.new_page()
    page.set_viewport_size({"width": width, "height": height})
    page.emulate_media(color_scheme=color_scheme)
    page.set_default_timeout(15_000)
    trouble = []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error.stack))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))
    try:
        page.goto(path.as_uri() + address)
        settle(page)  # the first frame replaces the shapes that a test would measure
        yield page
        assert trouble == []
    finally:
        page.close()


def settle(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
