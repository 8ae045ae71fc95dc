"""The per-user cache: where it is, and how an entry appears in it whole or not at all."""

import errno
import os
import shutil
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import platformdirs
from filelock import FileLock, Timeout

from podtruth.errors import PodtruthError


def cache_dir() -> Path:
    chosen = os.environ.get("PODTRUTH_CACHE")
    return (
        Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("podtruth")
    )


def fill_once(entry: Path, fill: Callable[[Path], Path], *, on_wait: Callable[[], None]) -> None:
    """Create the directory `entry`, unless another process gets there first.

    `fill` gets an empty scratch directory, and returns the directory in it that becomes the entry.
    """
    scratch = entry.with_name(f".{entry.name}.partial")
    with cache_errors():
        entry.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(entry.with_name(f".{entry.name}.lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_wait()
            lock.acquire()
        try:
            if not is_whole(entry):
                shutil.rmtree(entry, ignore_errors=True)
                shutil.rmtree(scratch, ignore_errors=True)  # left by a killed download
                scratch.mkdir()
                filled = fill(scratch)
                sizes = {file.name: file.lstat().st_size for file in filled.iterdir()}
                _sizes(entry).write_bytes(msgspec.json.encode(sizes))
                filled.rename(entry)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
            lock.release()


def is_whole(entry: Path) -> bool:
    """A crash or a restored CI cache may have cut a program short since it was fetched."""
    try:
        if not _sizes(entry).exists():  # from a release that kept none
            return not any(_cut_short(file) for file in entry.iterdir() if file.is_file())
        sizes = msgspec.json.decode(_sizes(entry).read_bytes(), type=dict[str, int])
        return entry.is_dir() and all(
            (entry / name).lstat().st_size == n for name, n in sizes.items()
        )
    except (OSError, msgspec.DecodeError):
        return False


def _cut_short(program: Path) -> bool:
    """A 64-bit ELF file says where each of its segments ends."""
    with program.open("rb") as file:
        head = file.read(4096)
    if not head.startswith(b"\x7fELF\2\1"):
        return len(head) < len(b"\x7fELF\2\1")
    try:
        table, size, count = struct.unpack_from("<32xQ14xHH", head)
        segments = (struct.unpack_from("<8xQ16xQ", head, table + n * size) for n in range(count))
        return any(offset + length > program.stat().st_size for offset, length in segments)
    except struct.error:
        return len(head) < 4096


def _sizes(entry: Path) -> Path:
    return entry.with_name(f".{entry.name}.sizes")


@contextmanager
def cache_errors() -> Iterator[None]:
    """Turn a failure to write in the cache into an error that names the remedy."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise PodtruthError(
                f"The disk that holds {cache_dir()} is full. Free about 1 GB, "
                "or set PODTRUTH_CACHE to a directory on another disk."
            ) from error
        raise PodtruthError(
            f"Cannot write to the cache {cache_dir()}: {error.strerror or error}. "
            "Set PODTRUTH_CACHE to a directory that you can write to."
        ) from error
