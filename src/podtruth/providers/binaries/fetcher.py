"""The program that runs rattler for `channel`. Its answer goes to stdout, and an error to stderr.

Nothing stops rattler's threads, and one that touches Python while it shuts down crashes the
process (PyO3/pyo3-async-runtimes#40). So rattler has a process to itself, which skips the shutdown.
"""

import asyncio
import json
import os
import sys
import threading
from collections.abc import Callable, Coroutine
from pathlib import Path

from rattler import Client, Gateway, Subdir
from rattler.networking import RetryMiddleware
from rattler.package_streaming import download_to_writer, extract


async def index(channel: str, package: str, cache: str, seconds: float, retries: int) -> None:
    """The builds of a package as JSON, with the newest build of a release last."""
    gateway = Gateway(cache_dir=Path(cache), client=_client(retries))
    async with asyncio.timeout(seconds):
        found = await gateway.query([channel], [Subdir.current()], [package], recursive=False)
    records = [record for records in found for record in records]
    records.sort(key=lambda record: (record.build_number, record.file_name))
    rows = [[str(r.version), r.file_name, r.url, r.size, (r.sha256 or b"").hex()] for r in records]
    json.dump(rows, sys.stdout)


async def download(url: str, stall_seconds: float, retries: int) -> None:
    loop = asyncio.get_running_loop()

    class Writer:
        def write(self, piece: bytes) -> None:
            sys.stdout.buffer.write(piece)
            loop.call_soon_threadsafe(postpone)

    def postpone() -> None:
        if not finished and not stall.expired():
            stall.reschedule(loop.time() + stall_seconds)

    finished = False
    async with asyncio.timeout(stall_seconds) as stall:
        try:
            await download_to_writer(_client(retries), url, Writer())
        finally:
            finished = True


async def unpack(archive: str, directory: str) -> None:
    extract(Path(archive), Path(directory))


def _client(retries: int) -> Client:
    return Client([RetryMiddleware(max_retries=retries)])


def _end_with_the_caller() -> None:
    """A caller that was killed must not leave us writing to a folder that it no longer holds."""
    sys.stdin.read()
    os._exit(1)


ACTIONS: dict[str, Callable[..., Coroutine[None, None, None]]] = {
    "index": index,
    "download": download,
    "unpack": unpack,
}

if __name__ == "__main__":
    status = 1
    try:
        # The request comes on stdin: a channel's address may hold a password.
        action, *arguments = json.loads(sys.stdin.readline())
        threading.Thread(target=_end_with_the_caller, daemon=True).start()
        asyncio.run(ACTIONS[action](*arguments))
        sys.stdout.flush()
        status = 0
    except Exception as error:  # rattler's exceptions share no narrower base
        print(str(error) or "no answer in time", file=sys.stderr, flush=True)
    finally:
        os._exit(status)
