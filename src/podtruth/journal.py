"""A JSON Lines file that the processes of a run append to and read, with no lock."""

from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")


def append(path: Path, *entries: object) -> None:
    with path.open("ab") as file:
        file.write(msgspec.json.Encoder().encode_lines(entries))


def read(path: Path, sort: type[T], last: int = 0) -> list[T]:
    """Every whole entry, or only the last so many. One may be half written."""
    try:
        lines = path.read_bytes().split(b"\n")[:-1]
    except FileNotFoundError:
        return []
    return [msgspec.json.decode(line, type=sort) for line in lines[-last:]]
