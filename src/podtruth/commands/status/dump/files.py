"""A file, a folder or an archive -> the text of each file in it. Nothing is written to disk."""

import gzip
import io
import json
import re
import sys
import tarfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from podtruth.errors import UsageError
from podtruth.kube.manifest.reading import SUFFIXES
from podtruth.text import one_line

# 20,000 pods take about 0.5 GiB as kubectl's JSON with managedFields.
MAX_BYTES = 2 << 30
MAX_UNPACKED = 16 << 30  # with the files of an archive that are passed over, such as logs
MAX_FILES = 500_000
# Pods that are all alike shrink about a hundredfold under gzip, and a bomb a thousandfold.
MAX_RATIO, ANY_RATIO_BYTES = 500, 4 << 20

PART = "Take the dump of fewer namespaces."

_BLOCK = 1 << 13  # small, since each byte that is read ahead lets a bomb grow by MAX_RATIO
_GZIP, _ZIP = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_OTHER_ARCHIVES = (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!")
# A file with such a name may be anything, so it is read only if it begins like kubectl's output.
_VAGUE = (".txt", ".md", ".out", "")
_KUBECTL = re.compile(r'^(apiVersion: |\{\s+"(apiVersion|kind)")', re.MULTILINE)
_DAMAGED = (EOFError, gzip.BadGzipFile, tarfile.TarError, zipfile.BadZipFile)


class File(NamedTuple):
    name: str
    lines: Iterator[str]  # to be read before the next file is taken
    named: bool  # by the user, and not just found in a folder or an archive


class Files:
    """Of all the sources of one dump, which share the limits."""

    def __init__(self) -> None:
        self._bytes = Counter[str]()
        self._count = 0

    def of(self, source: str) -> Iterator[File]:
        name = "standard input" if source == "-" else source
        with _explained(name):
            if source == "-":
                yield from self._opened(sys.stdin.buffer, name, named=True)
            elif Path(source).is_dir():
                yield from self._folder(Path(source))
            else:
                with Path(source).open("rb") as file:
                    yield from self._opened(file, name, True, Path(source).stat().st_size)

    def _folder(self, folder: Path) -> Iterator[File]:
        wanted = [p for p in folder.rglob("*") if self._wanted(str(p.relative_to(folder)), folder)]
        for path in sorted(filter(Path.is_file, wanted)):
            with _explained(str(path)), path.open("rb") as file:
                yield from self._opened(file, str(path), False, path.stat().st_size)

    def _opened(self, file: Any, name: str, named: bool, size: int = 0) -> Iterator[File]:
        stream = self._metered(file, name, "stored")
        if stream.peek().startswith(_ZIP):
            if size:  # zipfile seeks, so it reads the rest of the file past the meter
                self._bytes["stored"] += size - len(stream.peek())
            yield from self._zip(file if size else io.BytesIO(stream.read()), name)
            return
        stream = self._unzipped(stream, name)
        if stream.peek()[257:262] == b"ustar":
            yield from self._tar(stream, name)
        elif named and stream.peek().startswith((*_OTHER_ARCHIVES, *_ZIP, _GZIP)):
            raise UsageError(f"{name} is not a plain .tar, .gz, .tar.gz or .zip. Unpack it first.")
        else:
            yield from self._text(stream, name, named, size)

    def _tar(self, stream: io.BufferedReader, name: str) -> Iterator[File]:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=_BLOCK) as archive:
            for member in archive:
                if self._wanted(member.name, name) and member.isfile():
                    file = archive.extractfile(member)
                    yield from self._member(file, f"{name}: {member.name}", member.size)
        while stream.read(_BLOCK):  # gzip's checksum is at the very end
            pass

    def _zip(self, file: Any, name: str) -> Iterator[File]:
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                if self._wanted(member.filename, name) and not member.is_dir():
                    encrypted = member.flag_bits & 1
                    # zipfile unpacks its other methods with no bound on memory.
                    usual = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                    if encrypted or not usual:
                        raise UsageError(
                            f"{name} has a password, or an unusual compression. Unpack it first."
                        )
                    if member.file_size > ANY_RATIO_BYTES + MAX_RATIO * member.compress_size:
                        raise _bomb(name)
                    with archive.open(member) as inner:
                        inner_name = f"{name}: {member.filename}"
                        yield from self._member(inner, inner_name, member.file_size)

    def _member(self, file: Any, name: str, size: int) -> Iterator[File]:
        name = one_line(name)
        stream = self._unzipped(self._metered(file, name, "members"), name)
        return self._text(stream, name, False, size)

    def _unzipped(self, stream: io.BufferedReader, name: str) -> io.BufferedReader:
        if stream.peek().startswith(_GZIP):
            packed: Any = _Metered(stream, self._bytes, name, "packed")  # a block at a time
            return self._metered(gzip.GzipFile(fileobj=packed), name, "unpacked")
        return stream

    def _text(self, stream: io.BufferedReader, name: str, named: bool, size: int) -> Iterator[File]:
        """A container's log may hold any bytes. Those that are no text become U+FFFD."""
        encoding = json.detect_encoding(start := stream.peek())
        sure = named or name.lower().removesuffix(".gz").endswith(SUFFIXES)
        if sure or _KUBECTL.search(start[:4096].decode(encoding, "replace")):
            if size > MAX_BYTES:
                raise _too_large(name, MAX_BYTES)
            text = io.TextIOWrapper(self._metered(stream, name, "text"), encoding, "replace")
            yield File(name, _lines(text, name), named)

    def _wanted(self, member: str, source: object) -> bool:
        self._count += 1
        if self._count > MAX_FILES:
            raise UsageError(f"{source} is over the limit of {MAX_FILES:,} files. {PART}")
        path = PurePosixPath(member.lower().removesuffix(".gz"))
        hidden = any(part.startswith(".") and part != ".." for part in path.parts)
        return path.suffix in (*SUFFIXES, *_VAGUE) and path.name != "logs.txt" and not hidden

    def _metered(self, file: Any, name: str, stage: str) -> io.BufferedReader:
        """Sizes in an archive's headers may lie, so this counts what really comes out."""
        return io.BufferedReader(_Metered(file, self._bytes, name, stage), _BLOCK)


class _Metered(io.RawIOBase):
    def __init__(self, file: Any, totals: Counter[str], name: str, stage: str) -> None:
        self._file, self._totals, self._name, self._stage = file, totals, name, stage

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._file.readinto(memoryview(buffer)[:_BLOCK])
        self._totals[self._stage] += size
        total = self._totals[self._stage]
        if total > (limit := MAX_BYTES if self._stage == "text" else MAX_UNPACKED):
            raise _too_large(self._name, limit)
        if total > ANY_RATIO_BYTES + MAX_RATIO * self._totals["stored"]:
            raise _bomb(self._name)
        return size


def _bomb(name: str) -> UsageError:
    return UsageError(
        f"{name} unpacks to over the limit of {MAX_RATIO} times its size, as an archive bomb does. "
        "If you trust it, unpack it first."
    )


def _too_large(name: str, limit: int) -> UsageError:
    return UsageError(f"{name} takes the dump over the limit of {limit >> 30} GiB. {PART}")


def _lines(text: io.TextIOWrapper, name: str) -> Iterator[str]:
    with _explained(name):
        yield from text


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGED, zlib.error, NotImplementedError, UnicodeError) as error:
        raise UsageError(
            f"{name} is damaged or cut short ({one_line(str(error), 100)}). Copy it again."
        ) from error
    except OSError as error:
        raise UsageError(f"Cannot read {name}: {error.strerror}. Check the path.") from error
