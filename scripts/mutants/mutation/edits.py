"""A mutant, and the bytes that it changes.

An edit is `return` (at once, from a function with no results) or `VERB [FILE:]LINE[#N]`, for the
Nth call or branch that `show` lists on that line. Several are joined with `; `. The verbs:

    drop      leave out a call whose results are not used
    yes, no   replace a call by the result true, or by false, 0 or nil
    always, never, invert    a conditional jump, as compiled, which may be the opposite of the `if`
    OLD>NEW   replace these hex bytes, which occur once on that line: a constant or a field's offset
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from .program import PROGRAM, Program
from .x86 import Instruction

_EDIT = re.compile(r"(\S+) (?:(\S+):)?(\d+)(?:#(\d+))?")
_KINDS = {"call": ("drop", "yes", "no"), "branch": ("always", "never", "invert")}
_NOP, _RETURN = b"\x90", b"\xc3"
# Go returns the first result in RAX.
_INSTEAD = {"drop": b"", "never": b"", "no": b"\x31\xc0", "yes": b"\xb0\x01"}


class Patch(NamedTuple):
    offset: int  # in the file
    code: bytes


class Mutant(NamedTuple):
    name: str
    set: str
    controllers: tuple[str, ...]  # more than one if they share the code
    regression: str
    patches: tuple[Patch, ...]
    aside: str = ""  # why it is not scored


def patches(program: Program, function: str, edits: str) -> Iterator[Patch]:
    """`function` is the end of its full name."""
    entry = program.find(function)
    code = list(program.instructions(entry))
    for edit in edits.split("; "):
        if edit == "return":
            yield Patch(entry, _RETURN)
            continue
        if not (parts := _EDIT.fullmatch(edit)):
            raise LookupError(f"`{edit}` is not VERB [FILE:]LINE[#N]")
        verb, file, line, nth = parts.groups()
        place = (file or code[0].file, int(line))
        found = [i for i in code if (i.file, i.line) == place and _fits(verb, i)]
        if not 1 <= int(nth or 1) <= len(found) or (len(found) > 1 and not nth):
            raise LookupError(f"{len(found)} instructions of {function} fit `{edit}`")
        yield patch(found[int(nth or 1) - 1], verb)


def _fits(verb: str, instruction: Instruction) -> bool:
    if ">" in verb:
        old, new = map(bytes.fromhex, verb.split(">"))
        return old in instruction.code and len(old) == len(new)
    return verb in _KINDS.get(instruction.kind, ())


def patch(instruction: Instruction, verb: str) -> Patch:
    at, code = instruction.offset, instruction.code
    if ">" in verb:
        old, new = map(bytes.fromhex, verb.split(">"))
        return Patch(at + code.index(old), new)
    is_short = len(code) == 2
    if verb == "invert":
        opcode = 0 if is_short else 1
        return Patch(at + opcode, bytes([code[opcode] ^ 1]))
    if verb == "always":
        return Patch(at, b"\xeb" if is_short else _NOP + b"\xe9")
    return Patch(at, _INSTEAD[verb].ljust(len(code), _NOP))


def as_if_equal(instruction: Instruction) -> Patch:
    """Make a branch or a set do what it does when the two sides of its comparison are equal."""
    holds = instruction.holds_if_equal
    if instruction.kind == "branch":
        return patch(instruction, "always" if holds else "never")
    prefix, register = instruction.code[:-3], instruction.code[-1] & 7
    return Patch(instruction.offset, prefix + bytes([0xB0 + register, holds]) + _NOP)


def build(program: Program, mutants: Iterable[Mutant], folder: Path) -> Path:
    """Write a copy of the release with these mutants in it, and return its path."""
    data = bytearray(program.data)
    for mutant in mutants:
        for at, code in mutant.patches:
            data[at : at + len(code)] = code
    path = folder / PROGRAM
    folder.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # It may be a link to the release.
    path.write_bytes(data)
    path.chmod(0o755)
    return path
