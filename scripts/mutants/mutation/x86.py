"""As much of x86-64 as it takes to find calls, branches and moves in Go's output."""

import re
from typing import NamedTuple

STACK_POINTER = 4


class Place(NamedTuple):
    """A register or, with a displacement, the memory at that distance from its value."""

    register: int
    displacement: int | None = None


class Instruction(NamedTuple):
    offset: int  # in the file
    code: bytes
    file: str
    line: int

    @property
    def kind(self) -> str:
        """`call`, `branch` (a conditional jump), `set` (a comparison's result is kept) or none."""
        if self.code[0] == 0xE8 or self.called_register is not None:
            return "call"
        if re.match(rb"[\x70-\x7f]|\x0f[\x80-\x8f]", self.code):
            return "branch"
        return "set" if re.fullmatch(rb"[\x40\x41]?\x0f[\x90-\x9f][\xc0-\xc7]", self.code) else ""

    @property
    def called_register(self) -> int | None:
        if not re.fullmatch(rb"\x41?\xff[\xd0-\xd7]", self.code):
            return None
        return (self.code[-1] & 7) + (8 if len(self.code) == 3 else 0)

    @property
    def target(self) -> int:
        """Where a branch, a direct call or an address relative to the instruction leads."""
        distance = self.code[-4:] if len(self.code) > 4 else self.code[-1:]
        return self.offset + len(self.code) + int.from_bytes(distance, "little", signed=True)

    @property
    def holds_if_equal(self) -> bool:
        """Whether the condition of a branch or a set holds when both sides are equal."""
        opcode = self.code[-2] if self.kind == "set" or len(self.code) == 2 else self.code[1]
        return opcode & 0xF in (0x3, 0x4, 0x6, 0xD, 0xE)  # >=, ==, <=, and the signed >= and <=

    @property
    def compares(self) -> str:
        """`memory` if it compares a register with that; `registers` if with one, or with zero."""
        if not (found := re.match(rb"[\x40-\x4f]?[\x38-\x3b\x84\x85](.)", self.code, re.DOTALL)):
            return ""
        return "registers" if found[1][0] >> 6 == 3 else "memory"

    @property
    def is_padding(self) -> bool:
        return bool(re.match(rb"\x66?(\x90|\x0f\x1f)", self.code))

    @property
    def move(self) -> tuple[Place, Place | None] | None:
        """Where a move of 64 bits goes, and where from if that is plain."""
        if len(self.code) < 3 or self.code[0] >> 3 != 9 or self.code[1] not in b"\x89\x8b":
            return None
        rex, opcode, operands, rest = *self.code[:3], self.code[3:]
        mode, base = operands >> 6, operands & 7
        register = Place((operands >> 3 & 7) + (8 if rex & 4 else 0))
        plain = not (mode == 0 and base == 5)
        if mode != 3 and base == 4:
            plain, rest = rest[0] == 0x24, rest[1:]
        displacement = None if mode == 3 else int.from_bytes(rest, "little", signed=True)
        other = Place(base + (8 if rex & 1 else 0), displacement)
        if opcode == 0x8B:
            return register, other if plain else None
        return (other, register) if plain else None


def length(data: bytes, start: int) -> int:
    """The length of an x86-64 instruction, of those that Go's compiler writes."""
    at = start
    while data[at] in b"\x66\xf0\xf2\xf3\x64":
        at += 1
    word = 2 if 0x66 in data[start:at] else 4
    rex = data[at] if data[at] >> 4 == 4 else 0
    at += 1 + bool(rex)
    op = data[at - 1]
    if op == 0x0F:
        op, at = data[at], at + 1 + (data[at] in b"\x38\x3a")
        operand = not (op >> 4 == 8 or op == 0x0B or 0xC8 <= op <= 0xCF)
        immediate = 4 if op >> 4 == 8 else int(op in b"\x3a\x70\x71\x72\x73\xba\xc2\xc4\xc5\xc6")
    elif op < 0x40:
        operand, immediate = op % 8 < 4, {4: 1, 5: word}.get(op % 8, 0)
    else:
        operand = (
            op >> 4 == 8 or op in b"\x63\x69\x6b\xc0\xc1\xc6\xc7\xd0\xd1\xd2\xd3\xf6\xf7\xfe\xff"
        )
        test = data[at] & 0x38 == 0
        if (
            op >> 4 == 7
            or op >> 3 == 0x16
            or op in b"\x6a\x6b\x80\x83\xa8\xc0\xc1\xc6\xeb"
            or (op == 0xF6 and test)
        ):
            immediate = 1
        elif op >> 3 == 0x17 or op in b"\x68\x69\x81\xa9\xc7\xe8\xe9" or (op == 0xF7 and test):
            immediate = 8 if op >> 3 == 0x17 and rex & 8 else word
        else:
            immediate = 0
    if operand:
        mode, base, at = data[at] >> 6, data[at] & 7, at + 1
        if mode != 3 and base == 4:
            base, at = data[at] & 7, at + 1
        at += (4 * (base == 5), 1, 4, 0)[mode]
    return at + immediate - start
