"""The history file: JSON Lines, a header and then one record a line."""

import gzip
import threading
import zlib
from collections.abc import Iterator
from functools import reduce
from operator import or_
from pathlib import Path
from typing import IO, Any, cast

import msgspec

from podtruth.errors import UsageError
from podtruth.history.migration import migrated, migrated_record
from podtruth.history.objects import Custom
from podtruth.history.records import FORMAT, Header, History, Record, Seen
from podtruth.history.sharing import shared
from podtruth.model.kinds import RECORDED
from podtruth.versions import Version

MAX_LINE_BYTES = 1 << 20
MAX_FILE_BYTES = 2 << 30

_encoder = msgspec.json.Encoder()
_encode = _encoder.encode
_OBJECTS: Any = reduce(or_, (kind.resource.record for kind in RECORDED.values()), Custom)
_RECORDS: Any = reduce(or_, set(Record.__subclasses__()) - {Seen}, Seen[_OBJECTS])
_decode_record = msgspec.json.Decoder(_RECORDS).decode


class HistoryWriter:
    """Appends records as they come, unbuffered, so that a killed run leaves a readable file."""

    def __init__(self, path: Path, header: Header) -> None:
        self.history = History(header, [])
        self.error: OSError | None = None
        self._lock = threading.Lock()
        self._path, self.size = path, 0
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("wb", buffering=0)
        self._write(header)

    def append(self, record: Record) -> None:
        with self._lock:
            if not self._file.closed and self._write(record):
                self.history.records.append(record)

    def snapshot(self) -> History:
        with self._lock:
            return History(self.history.header, list(self.history.records))

    def take(self) -> list[Record]:
        """The records since the last call, which from then on are only in the file."""
        with self._lock:
            taken = list(self.history.records)
            self.history.records.clear()
        return taken

    def begin_again(self, records: list[Record]) -> None:
        """Put these in the file in place of all that were taken."""
        draft = self._path.with_name(f".{self._path.name}")
        try:
            with draft.open("wb") as file:
                file.writelines(encoded_chunks(History(self.history.header, records)))
                with self._lock:
                    file.write(_encoder.encode_lines(self.history.records))
                    file.flush()
                    draft.replace(self._path)
                    self._file.close()
                    self._file, self.size = self._path.open("ab", buffering=0), file.tell()
        except OSError as error:
            self.error = error

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def _write(self, line: Header | Record) -> bool:
        # After one failure nothing more is written: a history with a hole must not get its `end`.
        data = memoryview(_encode(line) + b"\n")
        self.size += len(data)
        try:
            while data and not self.error:
                data = data[self._file.write(data) :]
        except OSError as error:
            self.error = error
        return not self.error


def encode_history(history: History) -> bytes:
    return b"".join(encoded_chunks(history))


def encoded_chunks(history: History) -> Iterator[bytes]:
    """The file in parts, for a history that is too large to hold twice."""
    yield _encode(history.header) + b"\n"
    for start in range(0, len(history.records), 1000):
        yield _encoder.encode_lines(history.records[start : start + 1000])


def read_history(path: Path) -> History:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise _too_large(str(path))
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            return parse_history(cast(IO[bytes], file), str(path))
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UsageError(f"{path} is truncated or damaged: {error}. Copy it again.") from error
    except OSError as error:
        raise UsageError(
            f"Cannot read {path}: {error.strerror}. Give the path of a run's history.jsonl."
        ) from error


def parse_history(file: IO[bytes], name: str) -> History:
    """In the present format, whichever it was written in."""
    header = _parse_header(file.readline(MAX_LINE_BYTES), name)
    return migrated(History(header, list(shared(_parse_records(file, name, header.format)))))


def _parse_records(file: IO[bytes], name: str, written_in: int) -> Iterator[Record]:
    """What follows the header. Only a last line that a kill cut short may be damaged."""
    size, number = 0, 1
    while line := file.readline(MAX_LINE_BYTES):
        size, number = size + len(line), number + 1
        if size > MAX_FILE_BYTES:
            raise _too_large(name)
        try:
            yield migrated_record(_decode_record(line), line, written_in)
        except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
            too_long = len(line) == MAX_LINE_BYTES
            if not too_long and (not line.endswith(b"\n") or line.isspace()):
                continue
            cause = f"it is over {MAX_LINE_BYTES >> 20} MiB long" if too_long else error
            raise UsageError(
                f"{name}, line {number}, is not a history record: {cause}. "
                "Use the file as podtruth wrote it."
            ) from error


class _Numbered(msgspec.Struct):
    """The part of a history's header, of results and of a bundle that no format may change."""

    format: int


def refuse_newer(data: bytes, name: object, sort: str, newest: int) -> None:
    if (found := msgspec.json.decode(data, type=_Numbered).format) > newest:
        raise UsageError(
            f"{name} is in {sort} {found}, and this podtruth reads up to {newest}. "
            "Upgrade podtruth."
        )


def _parse_header(line: bytes, name: str) -> Header:
    line = line.removeprefix(b"\xef\xbb\xbf")
    try:
        refuse_newer(line, name, "history format", FORMAT)
        header = msgspec.json.decode(line, type=Header)
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError) as error:
        raise UsageError(
            f"{name} is not a podtruth history: its first line is no history header. "
            "Give the path of a history.jsonl that a run wrote."
        ) from error
    try:
        Version.parse(header.cluster.version)
        Version.parse(header.cluster.controller_version or header.cluster.version)
    except UsageError as error:
        raise UsageError(f"{name}, line 1: {error}") from error
    return header


def _too_large(name: str) -> UsageError:
    return UsageError(
        f"{name} is over the limit of {MAX_FILE_BYTES >> 30} GiB for a history. "
        "Record a shorter time or fewer workloads."
    )
