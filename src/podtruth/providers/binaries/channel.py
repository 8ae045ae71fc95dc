"""The conda channel: which builds of a package it offers, and fetching one of them."""

import errno
import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from podtruth.errors import PodtruthError, UsageError
from podtruth.providers.binaries.cache import cache_dir, cache_errors
from podtruth.providers.binaries.mirror import PIECE_BYTES
from podtruth.versions import Version

INDEX_SECONDS = 120
HURRIED_INDEX_SECONDS = 15
STALL_SECONDS = 60
RETRIES = 2


class Build(NamedTuple):
    file_name: str
    url: str
    size: int | None
    sha256: str


class _FetcherError(Exception):
    """What the fetcher said when it failed."""


class UnreachableError(PodtruthError):
    """The channel gave no usable answer."""


def channel() -> str:
    return os.environ.get("PODTRUTH_CHANNEL") or "conda-forge"


def builds_of(package: str, *, hurried: bool) -> dict[Version, Build]:
    """The newest build of each release that the channel has for this platform.

    A caller that can do without the answer is `hurried`, and learns sooner that there is none.
    """
    patience = (HURRIED_INDEX_SECONDS, 0) if hurried else (INDEX_SECONDS, RETRIES)
    index = cache_dir() / "index"
    answer = bytearray()
    with cache_errors():
        index.mkdir(parents=True, exist_ok=True)
        with _network_errors(f"list the versions of {package}"):
            _fetch(["index", channel(), package, str(index), *patience], answer.extend)
    builds = {}
    for version, *build in json.loads(answer):
        try:
            builds[Version.parse(version)] = Build(*build)
        except UsageError:
            continue  # a release candidate
    return builds


def download(build: Build, archive: Path, on_piece: Callable[[int], None]) -> None:
    """Fetch a build, and check it against the checksum in the channel's index."""
    digest = hashlib.sha256()

    def keep(piece: bytes) -> None:
        file.write(piece)
        digest.update(piece)
        on_piece(len(piece))

    with archive.open("wb") as file, _network_errors(f"download {build.file_name}"):
        _fetch(["download", build.url, STALL_SECONDS, RETRIES], keep)
    if digest.hexdigest() != build.sha256:
        raise PodtruthError(
            f"{build.file_name} does not match the SHA-256 checksum in the channel's index, so it "
            "was discarded. Try again; if that repeats, suspect a proxy or mirror in between."
        )


def unpack(archive: Path, directory: Path) -> None:
    try:
        _fetch(["unpack", str(archive), str(directory)], lambda _: None)
    except _FetcherError as error:
        _raise_if_local(error)
        raise PodtruthError(
            f"Cannot unpack {archive.name}: {_cause(error)}. Check that the disk that holds "
            f"{cache_dir()} has 1 GB free, or set PODTRUTH_CACHE to another directory."
        ) from error


def _fetch(request: list[object], on_answer: Callable[[bytes], None]) -> None:
    """Have the fetcher carry out a request, and pass on its answer piece by piece."""
    pipe = subprocess.PIPE
    command = [sys.executable, "-P", "-m", "podtruth.providers.binaries.fetcher"]
    with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe) as fetcher:
        assert fetcher.stdin and fetcher.stdout and fetcher.stderr
        try:
            fetcher.stdin.write(json.dumps(request).encode() + b"\n")
            while piece := fetcher.stdout.read(PIECE_BYTES):
                on_answer(piece)
            said = fetcher.stderr.read().decode(errors="replace").strip()
            if status := fetcher.wait():
                raise _FetcherError(said or f"the download helper ended with status {status}")
        finally:
            fetcher.kill()


@contextmanager
def _network_errors(action: str) -> Iterator[None]:
    try:
        yield
    except _FetcherError as error:
        _raise_if_local(error)
        source = "PODTRUTH_CHANNEL" if os.environ.get("PODTRUTH_CHANNEL") else channel()
        raise UnreachableError(
            f"Cannot {action} from {source}: {_cause(error)}. Check the network and HTTPS_PROXY, "
            "or set PODTRUTH_CHANNEL to a mirror of conda-forge."
        ) from error


def _raise_if_local(error: Exception) -> None:
    """Rattler passes on the operating system's errors only as text."""
    for code in (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES):
        if os.strerror(code) in str(error):
            raise OSError(code, os.strerror(code)) from error


def _cause(error: Exception) -> str:
    return str(error).splitlines()[-1].strip().lstrip("0123456789: ").rstrip(".")
