"""The release that is mutated, read through its own tables.

A Go program carries a table from addresses to functions and source lines, so an edit can name a
function and a line, and no source is needed. Lines and branches belong to one build, which is
checked.
"""

import hashlib
import os
import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from .x86 import Instruction, length

RELEASE, PROGRAM = "1.34.3", "kube-controller-manager"
SHA256 = "ad5d27036dbfc02ba7b512ff7e3b924e38702a2366ca0dc2628de195ef8d77d9"  # conda-forge, linux-64


class Program:
    """An ELF file with the function and line tables of Go 1.20 and later."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        table = data.index(b"\xf1\xff\xff\xff\x00\x00\x01\x08")
        count, _, text, *offsets = struct.unpack_from("<8Q", data, table + 8)
        self.names, self.units, self.files, self.values, self.records = (table + o for o in offsets)
        (headers,) = struct.unpack_from("<Q", data, 32)
        segments = (struct.unpack_from("<IIQQ", data, headers + 56 * i) for i in range(data[56]))
        # What to add to an address for its place in the file. It is the same for code and types.
        self.shift = next(
            offset - address for kind, flags, offset, address in segments if kind == 1 and flags & 1
        )
        text += self.shift
        rows = list(struct.iter_unpack("<II", data[self.records : self.records + 8 * count]))
        self.functions = {text + entry: self.records + record for entry, record in rows}
        self.name = {
            entry: self.string(self.names + self.word(record + 4))
            for entry, record in self.functions.items()
        }
        # The runtime's `moduledata` begins with the table's address, and says where the types are.
        module = data.index(struct.pack("<QQ", table - self.shift, self.names - self.shift))
        self.types, self.types_end = self.pointer(module + 296), self.pointer(module + 304)
        self.function_data = self.pointer(module + 320)

    def word(self, at: int) -> int:
        return struct.unpack_from("<I", self.data, at)[0]

    def pointer(self, at: int) -> int:
        return struct.unpack_from("<Q", self.data, at)[0] + self.shift

    def string(self, at: int) -> str:
        return self.data[at : self.data.index(b"\0", at)].decode()

    def varint(self, at: int) -> tuple[int, int]:
        value = shift = 0
        while True:
            value, shift, at = value | (self.data[at] & 0x7F) << shift, shift + 7, at + 1
            if self.data[at - 1] < 0x80:
                return value, at

    def ranges(self, table: int, entry: int) -> tuple[list[int], list[int]]:
        """Decode a table of values by address: ([where each ends], [values])."""
        at, value, ends, values = self.values + table, -1, [], []
        while self.data[at] or not ends:
            change, at = self.varint(at)
            size, at = self.varint(at)
            value, entry = value + (change >> 1 ^ -(change & 1)), entry + size
            ends.append(entry)
            values.append(value)
        return ends, values

    def find(self, function: str) -> int:
        found = [
            entry
            for entry, name in self.name.items()
            if name.endswith(("/" + function, "." + function))
        ]
        if len(found) != 1:
            some = [self.name[entry] for entry in found[:9]]
            raise LookupError(f"{len(found)} functions end with {function}: {some}")
        return found[0]

    def instructions(self, entry: int) -> Iterator[Instruction]:
        record = self.functions[entry]
        (file_ends, files), (line_ends, lines) = (
            self.ranges(self.word(record + n), entry) for n in (20, 24)
        )
        at = entry
        while at < line_ends[-1]:
            index = self.word(record + 32) + files[bisect_right(file_ends, at)]
            file = self.string(self.files + self.word(self.units + 4 * index)).rpartition("/")[2]
            code = self.data[at : at + length(self.data, at)]
            yield Instruction(at, code, file, lines[bisect_right(line_ends, at)])
            at += len(code)

    def own_line(self, entry: int, at: int) -> int:
        """The line of the function itself that led to an instruction, which may be inlined."""
        record = self.functions[entry]
        tables = self.word(record + 28)
        # The third table by address gives an index in the fourth block of data: the inlined calls.
        if tables > 2 and self.word(record + 52):
            ends, indexes = self.ranges(self.word(record + 52), entry)
            calls = self.function_data + self.word(record + 44 + 4 * tables + 12)
            while (index := indexes[bisect_right(ends, at)]) >= 0:
                at = entry + self.word(calls + 16 * index + 8)
        ends, lines = self.ranges(self.word(record + 24), entry)
        return lines[bisect_right(ends, at)]


def release_path() -> Path:
    root = Path(os.environ.get("PODTRUTH_CACHE") or Path.home() / ".cache/podtruth")
    return root / "packages/kubernetes-server" / RELEASE / PROGRAM


@cache
def release() -> Program:
    path = release_path()
    if not path.exists():
        raise LookupError(f"no {path}: run podtruth once with --kubernetes {RELEASE}")
    data = path.read_bytes()
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise LookupError(f"{path} is not the build that these mutants were written for")
    return Program(data)
