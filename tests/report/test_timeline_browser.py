"""The page as a reader drives it. `opened` fails on any console message or request."""

import html
import re
import time

import pytest

from podtruth.history.records import Expect
from podtruth.report.timeline.page import render_timeline
from tests.report import test_timeline as stories
from tests.report.browser import chromium, opened, settle
from tests.story import Story, healthy_replica_set


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def show(browser, tmp_path):
    def showing(history, **options):
        path = tmp_path / "timeline.html"
        path.write_text(render_timeline(*stories.judged(history)), "utf-8")
        return opened(browser, path, **options)

    return showing


def in_view(page):
    settle(page)
    number, unit, *_ = page.inner_text("#span").split()
    return float(number) / (1000 if unit == "ms" else 1)


def point_at(page, selector, share=0.5):
    box = page.locator(selector).first.bounding_box()
    page.mouse.move(box["x"] + box["width"] * share, box["y"] + box["height"] / 2)
    return box


def test_it_opens_on_the_finding_and_hovering_gives_the_write(show):
    with show(stories.eleven_milliseconds()) as page:
        assert "said replicas 1 while 4 pods existed" in page.inner_text("h1")
        labels = page.locator(".large text").all_text_contents()
        assert {"status said 1", "true: 4", "wrong for 11 ms"} <= set(labels)
        box = point_at(page, ".large .wrong", 0.01)
        assert box["width"] > 200
        assert box["y"] + box["height"] < 600
        assert page.inner_text("#tip").splitlines() == [
            "replicas said 1; true: 4",
            "StatefulSet web at 60.025000 s",
            "Written at 60.025000 s, resourceVersion 10",
            "observedGeneration 1 → 2",
        ]


def test_buttons_keys_wheel_and_drag_all_zoom(show):
    with show(stories.eleven_milliseconds()) as page:
        close = in_view(page)
        page.click("#whole")
        whole = in_view(page)
        assert close < 0.06 < 119 < whole
        page.click("#closer")
        assert in_view(page) == pytest.approx(whole / 2, rel=0.01)
        page.keyboard.press("-")
        assert in_view(page) == whole

        box = point_at(page, ".large .plot", 0.25)
        page.mouse.down()
        point_at(page, ".large .plot", 0.5)
        page.mouse.up()
        assert in_view(page) == pytest.approx(whole / 4, rel=0.02)
        page.mouse.wheel(0, -300)
        page.locator("#span", has_text="12.").wait_for()
        assert page.locator(".large .plot").bounding_box() == box

        page.keyboard.press("f")
        assert in_view(page) == close
        before = page.locator(".large .wrong").bounding_box()["x"]
        page.keyboard.press("ArrowRight")
        settle(page)
        moved = before - page.locator(".large .wrong").bounding_box()["x"]
        assert moved == pytest.approx(box["width"] / 5, abs=2)


def test_the_wheel_scrolls_when_there_is_nothing_to_zoom_out_of(show):
    with show(stories.ODD["pass"][0], height=400) as page:
        point_at(page, ".pods .plot")
        page.mouse.wheel(0, 200)
        page.evaluate(
            "new Promise((done) => { onscroll = done; setTimeout(done, scrollY ? 0 : 10000); })"
        )
        assert page.evaluate("scrollY") > 0


def test_clicking_a_finding_goes_to_it(show):
    with show(stories.two_findings()) as page:
        page.click("#findings button:has-text('availableReplicas said 1')")
        assert "availableReplicas said 1" in page.inner_text("h1")
        assert page.text_content(".large .names b") == "availableReplicas"
        assert "50 s" in page.locator(".axis text").all_text_contents()
        assert in_view(page) < 20


def test_the_chart_shows_the_headlines_numbers_for_a_claim(show):
    story = healthy_replica_set(Story())
    story.add(Expect(2, story.subject("rs"), "readyReplicas", 5))
    with show(story.history(20)) as page:
        assert "said 2 where the scenario expects 5" in page.inner_text("h1")
        labels = page.locator(".large text").all_text_contents()
        assert {"status said 2", "expected: 5"} <= set(labels) and "true: 2" not in labels


def test_a_shared_address_gives_the_same_view(show):
    def view(page):
        settle(page)
        return page.inner_text("h1"), page.locator(".axis text").all_text_contents()

    with show(stories.two_findings()) as page:
        first = view(page)
        for key in ("n", "+", "ArrowRight"):
            page.keyboard.press(key)
        page.wait_for_url(re.compile(r"#finding=2&from=[\d.]+&to=[\d.]+$"))
        time.sleep(0.4)  # in case that was the address after the zoom, and before the move
        seen, address = view(page), page.evaluate("location.hash")
        page.evaluate("location.hash = 'finding=1'")
        page.locator("h1", has_text=first[0]).wait_for()
        assert view(page) == first != seen
    with show(stories.two_findings(), address=address) as page:
        assert view(page) == seen
    for broken in ("#finding=99&from=9&to=3", "#finding=length&from=-Infinity&to=x", "#%"):
        with show(stories.two_findings(), address=broken) as page:
            assert view(page) == first


def tab_to(page, selector):
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.locator(f"{selector}:focus").count():
            return
    pytest.fail(f"Tab never reached {selector}")


def test_the_keyboard_reads_what_hovering_does(show):
    with show(stories.eleven_milliseconds()) as page:
        point_at(page, ".large .wrong", 0.01)
        hovered = page.inner_text("#tip")
        page.mouse.move(0, 0)
        tab_to(page, ".large .plot")
        assert page.is_visible("#tip") and page.inner_text("#tip") == hovered
        page.keyboard.press("ArrowRight")
        assert page.inner_text("#tip").startswith("replicas said 4; true: 4")
        for pod in ("web-0", "web-1"):
            page.keyboard.press("ArrowDown")
            assert page.inner_text("#tip").startswith(f"Pod {pod}: ")
        page.keyboard.press("Escape")
        assert not page.is_visible("#tip")


def test_the_keyboard_zooms_to_a_span_as_a_drag_does(show):
    with show(stories.eleven_milliseconds()) as page:
        page.keyboard.press("0")
        tab_to(page, ".large .plot")
        for key in ("Enter", "ArrowRight", "Enter"):
            page.keyboard.press(key)
        assert in_view(page) == pytest.approx(0.011)


def test_the_keyboard_chooses_a_finding_and_opens_a_section(show):
    with show(stories.two_findings()) as page:
        tab_to(page, "#findings button:last-child")
        page.keyboard.press("Enter")
        assert page.inner_text("#findings button:last-child span") == page.inner_text("h1").strip()
        tab_to(page, "#rows summary")
        page.keyboard.press("Enter")
        tab_to(page, ".small .plot")
        assert page.inner_text("#tip").startswith("observedGeneration said 1")


def test_fields_without_findings_can_be_opened(show):
    with show(stories.two_findings()) as page:
        page.click("#rows summary")
        line = page.locator(".small", has_text="fullyLabeledReplicas").locator(".said")
        assert line.bounding_box()["width"] > 500


def test_a_change_of_width_redraws_and_one_of_height_does_not(show):
    with show(stories.two_findings()) as page:
        line = page.locator(".large .said")
        drawn, wide = line.element_handle(), line.bounding_box()["width"]
        page.evaluate("document.getElementById('rows').style.minHeight = '2000px'")
        settle(page)  # one frame to notice the size, and one to draw
        settle(page)
        assert drawn.evaluate("line => line.isConnected")

        page.set_viewport_size({"width": 800, "height": 900})
        drawn.wait_for_element_state("hidden")
        assert 0 < line.evaluate("line => line.getBBox().width") < wide * 0.8


def test_hostile_text_stays_text(show):
    with show(stories.hostile()) as page:
        for row in (".large .plot", ".pods .plot", ".warnings .warning", ".scenario .action"):
            point_at(page, row)
            assert "<img src=x onerror=alert(1)>" in page.inner_text("#tip")
        assert "</script><!--<img" in page.inner_text("h1")
        assert page.locator("img").count() == 0
        assert not {"\u202e", "\u200f"} & set(page.content())


def test_five_hundred_pods_fit_a_screen_and_each_can_be_found(show):
    with show(stories.crowd()) as page:
        assert point_at(page, ".dense .restart")["y"] < 900
        assert page.inner_text("#tip").startswith("Pod rs-x2")
        assert page.locator(".pod").first.text_content() == "rs-x250"
        page.get_by_role("button", name="Show names").click()
        everyone = "section:has-text('Pods of ReplicaSet rs')"
        assert page.locator(f"{everyone} .pod").count() == 500
        page.locator(f"{everyone} .pods .restart").scroll_into_view_if_needed()
        settle(page)
        point_at(page, f"{everyone} .pods .restart")
        assert page.inner_text("#tip").startswith("Pod rs-x250: running, not ready")


def test_a_narrow_dark_window_does_not_scroll_sideways(show):
    with show(stories.hostile(), width=360, color_scheme="dark") as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(15, 19, 24)"


@pytest.mark.parametrize("name", stories.ODD)
def test_odd_histories_are_drawn(show, name):
    history, verdict, words = stories.ODD[name]
    with show(history) as page:
        assert page.text_content(".badge") == verdict
        assert words in page.inner_text("main")
        assert page.locator(".axis text").count() > 2


def test_an_undefined_truth_is_said_to_be_so(browser, tmp_path):
    path = tmp_path / "timeline.html"
    path.write_text(render_timeline(*stories.with_holes()), "utf-8")
    with opened(browser, path) as page:
        start = point_at(page, ".large .wrong", 0)
        point_at(page, ".large .wrong", 0.3)
        assert start["width"] > 100
        assert "said 2; true: not defined" in page.inner_text("#tip")


@pytest.mark.parametrize("sandbox", ["allow-scripts", ""])
def test_a_sandboxed_frame_shows_the_chart_or_else_the_moments(browser, sandbox):
    inner = html.escape(render_timeline(*stories.judged(stories.eleven_milliseconds())))
    page = browser.new_page()
    try:
        page.set_content(f'<iframe width=900 height=700 sandbox="{sandbox}" srcdoc="{inner}">')
        frame = page.frame_locator("iframe")
        assert "status: replicas=1 observedGeneration=2" in frame.locator(".marked").inner_text()
        assert frame.locator(".large .wrong").count() == (1 if sandbox else 0)
        assert frame.locator("#inert").count() == (0 if sandbox else 1)
    finally:
        page.close()
