"""Mutants that nobody chose: one for each call that enqueues, and each comparison of a status."""

import re
from collections.abc import Iterator

from .comparisons import GUARDS, comparisons
from .controllers import CONTROLLERS
from .edits import Mutant, patch
from .program import Program
from .queues import enqueuing_calls, shapes

SET = "mechanical"


def mechanical(program: Program) -> Iterator[Mutant]:
    for name, controller in CONTROLLERS.items():
        yield from _dropped_calls(program, name)
        for guard in (guard for guard in GUARDS if guard.controller == name):
            function = guard.function.rpartition(".")[2]
            for part, patches in comparisons(program, guard):
                regression = f"{function} sees no reason to write in `{part}`"
                mutant = f"{controller.prefix}-write-{part}"
                yield Mutant(mutant, SET, (name,), regression, tuple(patches))


def _dropped_calls(program: Program, name: str) -> Iterator[Mutant]:
    controller, package = CONTROLLERS[name], f"k8s.io/kubernetes/pkg/controller/{name}."
    functions = {
        e: full.removeprefix(package)
        for e, full in program.name.items()
        if full.startswith(package)
    }
    by_struct = {struct: shapes(program, functions, struct) for struct in controller.structs}
    found: dict[str, Mutant] = {}
    for entry, function in functions.items():
        if function.endswith(".enqueue-fm"):  # the way from `enqueueDeployment` to `enqueue`
            continue
        struct = next((s for s in by_struct if f"(*{s})" in function), controller.structs[0])
        # A closure goes by the function that it is written in.
        short = re.sub(r"(\.func\d+)*$", "", function).rpartition(".")[2]
        for call, callee in enqueuing_calls(program, entry, by_struct[struct]):
            if short.endswith("-fm"):  # a method that is handed to an informer or a timer
                mutant, regression = f"{callee}-callback", f"{callee} does nothing as a callback"
            else:
                line = program.own_line(entry, call.offset)
                mutant, regression = (
                    f"{short}-{line}",
                    f"{short} does not call {callee} on line {line}",
                )
            mutant = f"{controller.prefix}-{mutant}"
            # The compiler may have made several copies of one line.
            copies = found[mutant].patches if mutant in found else ()
            found[mutant] = Mutant(mutant, SET, (name,), regression, (*copies, patch(call, "drop")))
    yield from found.values()
