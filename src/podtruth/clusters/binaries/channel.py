"""The conda channel: which builds of a package it offers, and fetching one of them."""

import asyncio
import errno
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rattler import Client, Gateway, RepoDataRecord, Subdir
from rattler.networking import RetryMiddleware
from rattler.package_streaming import download_to_writer, extract

from podtruth.clusters.binaries.cache import cache_dir, cache_errors
from podtruth.errors import PodtruthError, UsageError
from podtruth.versions import Version

INDEX_SECONDS = 120
HURRIED_INDEX_SECONDS = 15
STALL_SECONDS = 60


class UnreachableError(PodtruthError):
    """The channel gave no usable answer."""


def channel() -> str:
    return os.environ.get("PODTRUTH_CHANNEL") or "conda-forge"


def builds_of(package: str, *, hurried: bool) -> dict[Version, RepoDataRecord]:
    """The newest build of each release that the channel has for this platform.

    A caller that can do without the answer is `hurried`, and learns sooner that there is none.
    """

    async def query() -> list[RepoDataRecord]:
        gateway = Gateway(cache_dir=index, client=Client() if hurried else _client())
        async with asyncio.timeout(HURRIED_INDEX_SECONDS if hurried else INDEX_SECONDS):
            found = await gateway.query([channel()], [Subdir.current()], [package], recursive=False)
        return [record for records in found for record in records]

    index = cache_dir() / "index"
    with cache_errors():
        index.mkdir(parents=True, exist_ok=True)
        with _network_errors(f"list the versions of {package}"):
            records = asyncio.run(query())
    builds = {}
    for record in sorted(records, key=lambda record: (record.build_number, record.file_name)):
        try:
            builds[Version.parse(str(record.version))] = record
        except UsageError:
            continue  # a release candidate
    return builds


def download(build: RepoDataRecord, archive: Path, on_piece: Callable[[int], None]) -> None:
    """Fetch a build, and check it against the checksum in the channel's index."""
    digest = hashlib.sha256()

    async def fetch() -> None:
        loop = asyncio.get_running_loop()

        class Writer:
            def write(self, piece: bytes) -> None:
                file.write(piece)
                digest.update(piece)
                on_piece(len(piece))
                loop.call_soon_threadsafe(postpone)

        def postpone() -> None:
            if not finished and not stall.expired():
                stall.reschedule(loop.time() + STALL_SECONDS)

        finished = False
        async with asyncio.timeout(STALL_SECONDS) as stall:
            try:
                await download_to_writer(_client(), build.url, Writer())
            finally:
                finished = True

    with archive.open("wb") as file, _network_errors(f"download {build.file_name}"):
        asyncio.run(fetch())
    if digest.digest() != build.sha256:
        raise PodtruthError(
            f"{build.file_name} does not match the SHA-256 checksum in the channel's index, so it "
            "was discarded. Try again; if that repeats, suspect a proxy or mirror in between."
        )


def unpack(archive: Path, directory: Path) -> None:
    try:
        extract(archive, directory)
    except Exception as error:
        _raise_if_local(error)
        raise PodtruthError(
            f"Cannot unpack {archive.name}: {_cause(error)}. Check that the disk that holds "
            f"{cache_dir()} has 1 GB free, or set PODTRUTH_CACHE to another directory."
        ) from error


def _client() -> Client:
    return Client([RetryMiddleware(max_retries=2)])


@contextmanager
def _network_errors(action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # rattler's exceptions share no narrower base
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
    lines = str(error).strip().splitlines()
    return lines[-1].strip().lstrip("0123456789: ").rstrip(".") if lines else "no answer in time"
