"""Downloads, from a channel on loopback that can misbehave."""

import hashlib
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import threading
from collections.abc import Iterator
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
from rich.console import Console

from podtruth.errors import PodtruthError, UsageError
from podtruth.providers.binaries.packages import cached_versions, install
from podtruth.versions import Version
from podtruth.waiting import wait_until

PROGRAM = b"#!/bin/sh\n" + os.urandom(200_000) + bytes(2_000_000)
INSTALL = """
from rich.console import Console
from podtruth.providers.binaries.packages import install
install("tool", "1.2.3", Console())
"""


def _package() -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:bz2") as archive:
        entry = tarfile.TarInfo("bin/tool")
        entry.size, entry.mode = len(PROGRAM), 0o755
        archive.addfile(entry, io.BytesIO(PROGRAM))
    return buffer.getvalue()


PACKAGE = _package()
INDEX = {
    "packages": {
        f"tool-{version}-0.tar.bz2": {
            "name": "tool",
            "version": version,
            "build": "0",
            "build_number": 0,
            "size": len(PACKAGE),
            "sha256": hashlib.sha256(PACKAGE).hexdigest(),
        }
        for version in ("1.2.3", "1.2.10", "1.3.0", "1.4.0rc1")
    }
}


class Channel(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.package = PACKAGE
        self.requests: list[str] = []
        self.hangs_up = False
        self.halfway, self.go_on = threading.Event(), threading.Event()
        self.go_on.set()

    def go_offline(self) -> None:
        self.go_on.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    server: Channel

    def do_GET(self) -> None:
        self.server.requests.append(self.path)
        is_package = self.path.endswith(".tar.bz2")
        if not is_package and not self.path.endswith("/repodata.json"):
            self.send_error(404)
            return
        body = self.server.package if is_package else json.dumps(INDEX).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body[: len(body) // 2])
            if is_package:
                self.server.halfway.set()
                self.server.go_on.wait()
            if not (is_package and self.server.hangs_up):
                self.wfile.write(body[len(body) // 2 :])

    def do_HEAD(self) -> None:
        self.send_error(404)

    def log_message(self, format: str, *args: object) -> None:
        """Keep the test's output clean."""


@pytest.fixture(autouse=True)
def channel(monkeypatch: pytest.MonkeyPatch) -> Iterator[Channel]:
    server = Channel()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("PODTRUTH_CHANNEL", f"http://127.0.0.1:{server.server_port}/channel")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield server
    server.go_offline()


@pytest.fixture(autouse=True)
def cache(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    monkeypatch.setenv("PODTRUTH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def console() -> Console:
    return Console(file=io.StringIO(), record=True, width=200, force_terminal=False)


def entries(cache: Path) -> list[str]:
    return sorted(path.name for path in (cache / "packages/tool").iterdir() if path.is_dir())


@pytest.mark.parametrize(
    ("asked", "got"), [("v1.2.3", "1.2.3"), ("1.2", "1.2.10"), ("latest", "1.3.0"), (None, "1.3.0")]
)
def test_installs_the_newest_match(
    asked: str | None, got: str, cache: Path, console: Console
) -> None:
    version, bin_dir = install("tool", asked, console)
    assert str(version) == got
    assert (bin_dir / "tool").read_bytes() == PROGRAM
    assert os.access(bin_dir / "tool", os.X_OK)
    assert entries(cache) == [got]
    assert console.export_text().startswith(f"Downloading tool {got}")


def test_a_terminal_gets_a_bar() -> None:
    screen = io.StringIO()
    install("tool", "1.2.3", Console(file=screen, force_terminal=True, width=100))
    assert "━" in screen.getvalue()


def test_a_cached_exact_version_needs_no_network(channel: Channel, console: Console) -> None:
    first = install("tool", "1.2.3", console)
    channel.requests.clear()
    assert install("tool", "1.2.3", console) == first
    assert channel.requests == []


def test_offline_falls_back_to_the_cache_or_says_what_it_holds(
    channel: Channel, console: Console
) -> None:
    install("tool", "1.2.3", console)
    channel.go_offline()
    assert install("tool", "latest", console).version == Version(1, 2, 3)
    assert "Offline: using tool 1.2.3" in console.export_text()
    with pytest.raises(PodtruthError, match=r"Cannot list.*Check the network.*cache: 1\.2\.3"):
        install("tool", "1.3", console)


def test_an_unknown_version_lists_those_on_offer(console: Console) -> None:
    with pytest.raises(UsageError, match=r"no tool 1\.9\. On offer: 1\.2\.3, 1\.2\.10, 1\.3\.0\."):
        install("tool", "1.9", console)


def test_a_package_that_the_platform_lacks(console: Console) -> None:
    with pytest.raises(PodtruthError, match="no other-tool for this platform"):
        install("other-tool", None, console)


def test_a_corrupt_package_is_discarded(channel: Channel, cache: Path, console: Console) -> None:
    channel.package = PACKAGE[::-1]
    with pytest.raises(PodtruthError, match="does not match the SHA-256"):
        install("tool", "1.2.3", console)
    assert entries(cache) == []


def test_a_dropped_connection_leaves_nothing(
    channel: Channel, cache: Path, console: Console
) -> None:
    channel.hangs_up = True
    with pytest.raises(PodtruthError, match=r"Cannot download tool-1\.2\.3.*Check the network"):
        install("tool", "1.2.3", console)
    assert entries(cache) == []


def test_a_stalled_download_gives_up(
    channel: Channel, console: Console, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setattr("podtruth.providers.binaries.channel.STALL_SECONDS", 0.3)
    channel.go_on.clear()
    with pytest.raises(PodtruthError, match="no answer in time"):
        install("tool", "1.2.3", console)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
def test_an_interrupted_download_is_done_again(
    how: signal.Signals, channel: Channel, cache: Path, console: Console
) -> None:
    channel.go_on.clear()
    with subprocess.Popen([sys.executable, "-c", INSTALL]) as process:
        assert channel.halfway.wait(30)
        process.send_signal(how)
    assert "1.2.3" not in entries(cache)
    channel.go_on.set()
    assert (install("tool", "1.2.3", console).bin_dir / "tool").read_bytes() == PROGRAM
    assert entries(cache) == ["1.2.3"]


def test_a_killed_download_leaves_no_process(channel: Channel) -> None:
    channel.go_on.clear()
    with subprocess.Popen([sys.executable, "-c", INSTALL]) as process:
        assert channel.halfway.wait(30)
        (fetcher,) = psutil.Process(process.pid).children()
        process.kill()

    def ended() -> bool:
        with suppress(psutil.NoSuchProcess):
            return fetcher.status() == psutil.STATUS_ZOMBIE
        return True

    assert wait_until(ended, every=0.05, seconds=30)


def test_rattler_stays_out_of_the_process_that_it_could_crash_at_exit() -> None:
    program = f"{INSTALL}\nimport sys; print('rattler' in sys.modules)"
    said = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (said.returncode, said.stdout.split()[-1]) == (0, "False")


def test_concurrent_installs_download_once(channel: Channel, cache: Path) -> None:
    channel.go_on.clear()
    command = [sys.executable, "-c", INSTALL]
    with subprocess.Popen(command) as first:
        assert channel.halfway.wait(30)
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as second:
            assert second.stdout
            said = second.stdout.readline()
            channel.go_on.set()
    assert said.startswith("Waiting for another podtruth")
    assert (first.returncode, second.returncode) == (0, 0)
    assert sum(path.endswith(".tar.bz2") for path in channel.requests) == 1
    assert (cache / "packages/tool/1.2.3/tool").read_bytes() == PROGRAM


def test_an_unwritable_cache(cache: Path, console: Console) -> None:
    cache.write_text("a file is in the way")
    with pytest.raises(PodtruthError, match=r"Cannot write to the cache.*Set PODTRUTH_CACHE"):
        install("tool", "1.2.3", console)


@pytest.mark.parametrize("size", ["4k", "100k", "1m"], ids=["index", "download", "unpack"])
def test_a_full_disk(size: str, cache: Path, console: Console) -> None:
    cache.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", str(cache)]
    if os.geteuid() != 0 or subprocess.run(mount).returncode:
        pytest.skip("mounting a small file system needs root's privileges")
    try:
        with pytest.raises(PodtruthError, match=r"is full\. Free about 1 GB"):
            install("tool", "1.2.3", console)
        assert not list(cache.glob("packages/tool/*/"))
    finally:
        subprocess.run(["umount", "--lazy", str(cache)], check=True)


def test_a_program_that_was_cut_short_is_fetched_again(console: Console) -> None:
    program = install("tool", "1.2.3", console).bin_dir / "tool"
    os.truncate(program, 1000)
    assert (install("tool", "1.2.3", console).bin_dir / "tool").read_bytes() == PROGRAM


@pytest.mark.parametrize("kept", [0, 30, 5000])
def test_an_entry_with_no_record_of_its_sizes_is_checked_too(kept: int, cache: Path) -> None:
    (entry := cache / "packages/tool/1.2.3").mkdir(parents=True)
    program = Path(shutil.copy("/bin/sh", entry / "tool"))
    assert cached_versions("tool") == [Version(1, 2, 3)]
    os.truncate(program, kept)
    assert cached_versions("tool") == []
