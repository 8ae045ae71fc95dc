"""Finds the calls that put a key in a work queue, now or after a delay.

A call of a helper such as `enqueueRS` names its target. A call of `queue.Add` does not, since a
queue is an interface. It compiles to

    mov rcx, [rax+0x70]    the queue's table of methods, from a field of the controller
    mov rcx, [rcx+0x18]    the first method in that table
    call rcx

So we follow the moves before each indirect call, and note the displacements that lead to its
target: here 0x70 and 0x18. The program's descriptions of its types say which fields hold queues.
A field that holds a function, such as `enqueueDeployment`, is called in the same way, with 0 as
the last displacement.
"""

import re
from collections.abc import Iterable, Iterator

from .program import Program
from .x86 import STACK_POINTER, Instruction, Place

# A table of methods has 24 bytes of header, and then the methods in alphabetical order.
_ADDING = {0x18: "Add", 0x20: "AddAfter", 0x28: "AddRateLimited"}
_FORGET, _GET = 0x38, 0x40
_HELPER = re.compile(r"(en|re)?queue[A-Z]\w*|enqueue|add\w*Queue|addQuota|replenishmentFunc")
_LOAD_ADDRESS = b"\x48\x8d\x05"  # lea rax, [rip+...], which is how a type is given to `new`
_STRUCT, _INTERFACE, _FUNCTION = 25, 20, 19  # reflect.Kind

# The displacements that were followed to reach a value
Path = tuple[int, ...]
# The name of a call, by the last two displacements of its path
Shapes = dict[Path, str]


def shapes(program: Program, functions: Iterable[int], struct: str) -> Shapes:
    """The indirect calls that enqueue through a struct, which one of these functions makes."""
    found = {}
    for offset, name, kind, type_name in _fields(program, functions, struct):
        if kind == _FUNCTION and _HELPER.fullmatch(name):
            found[offset, 0] = name
        elif kind == _INTERFACE and "workqueue." in type_name:
            for slot, method in _ADDING.items():
                if method != "AddRateLimited" or "RateLimiting" in type_name:
                    found[offset, slot] = f"{name}.{method}"
    return found


def enqueuing_calls(
    program: Program, function: int, known: Shapes
) -> Iterator[tuple[Instruction, str]]:
    """Each such call in a function, with the name of what it calls."""
    code = list(program.instructions(function))
    paths = dict(_indirect_calls(code))
    # A worker may be handed its queue as an argument. It is what the worker calls Get and Forget
    # on.
    served = [{path[:-1] for path in paths.values() if path[-1:] == (s,)} for s in (_GET, _FORGET)]
    for instruction in code:
        if path := paths.get(instruction):
            if path[-2:] in known:
                yield instruction, known[path[-2:]]
            elif path[1:] and path[-1] in _ADDING and all(path[:-1] in queues for queues in served):
                yield instruction, f"queue.{_ADDING[path[-1]]}"
        elif instruction.code[0] == 0xE8:
            callee = program.name.get(instruction.target, "").rpartition(".")[2]
            if _HELPER.fullmatch(callee):
                yield instruction, callee


def _indirect_calls(code: list[Instruction]) -> Iterator[tuple[Instruction, Path]]:
    """It ignores jumps, since a target is loaded just before its call."""
    held: dict[Place, Path] = {}
    for instruction in code:
        if instruction.called_register is not None:
            yield instruction, held.get(Place(instruction.called_register), ())
        if instruction.kind == "call":  # Go keeps no register across a call
            held = {place: path for place, path in held.items() if place.displacement is not None}
        elif instruction.move:
            to, source = instruction.move
            if source is None:
                held[to] = ()
            elif source.displacement is None or source.register == STACK_POINTER:
                held[to] = held.get(source, ())
            else:
                held[to] = (*held.get(Place(source.register), ()), source.displacement)


def _fields(
    program: Program, functions: Iterable[int], struct: str
) -> Iterator[tuple[int, str, int, str]]:
    """The offset, name, kind and type of each field. The layouts are in Go's internal/abi."""
    loaded = (
        instruction.target
        for function in functions
        for instruction in program.instructions(function)
        if instruction.code.startswith(_LOAD_ADDRESS)
    )
    for type_ in loaded:
        if _kind(program, type_) == _STRUCT and _type_name(program, type_).endswith(f".{struct}"):
            first, count = program.pointer(type_ + 56), program.word(type_ + 64)
            for field in range(first, first + 24 * count, 24):
                name, its_type = _name(program, program.pointer(field)), program.pointer(field + 8)
                offset = program.word(field + 16)
                yield offset, name, _kind(program, its_type), _type_name(program, its_type)
            return
    raise LookupError(f"none of these functions makes a {struct}")


def _kind(program: Program, type_: int) -> int:
    return program.data[type_ + 23] & 31 if program.types <= type_ < program.types_end else 0


def _type_name(program: Program, type_: int) -> str:
    return _name(program, program.types + program.word(type_ + 40))


def _name(program: Program, at: int) -> str:
    size, start = program.varint(at + 1)
    return program.data[start : start + size].decode(errors="replace")
