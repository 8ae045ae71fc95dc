"""Cutting a program down to what its finding needs. Each round's candidates run side by side."""

from collections.abc import Generator, Iterable
from itertools import compress

from msgspec.structs import replace

from podtruth.commands.explore.program import Program, runnable

# It yields candidates, and is sent whether each showed the finding.
Shrinking = Generator[list[Program], list[bool], None]
_Cut = tuple[int, str | None]  # a step, or one of its options


def shrinking(program: Program, before: int) -> Shrinking:
    """`before` steps had begun when the finding did.

    The smallest candidate that showed the finding is the result. Each step and option that is left
    in it was taken out of some candidate, which then did not show it.
    """
    guesses = _distinct(_bold_guesses(program, before))
    shown = yield guesses
    if not any(shown):
        shown = yield (guesses := [program] * 3)  # it may take the later steps, or a race
        if not any(shown):
            return
    base = min(compress(guesses, shown), key=lambda guess: guess.size)
    made: list[_Cut] = []
    untried = [cut for cut in _cuts(base) if _has_workload(_without(base, [cut]))]
    while untried:
        shown = yield [_without(base, [*made, cut]) for cut in untried]
        if not (harmless := list(compress(untried, shown))):
            return
        # Cuts that are harmless one by one mostly are together, unless either of two steps will do.
        sizes = sorted({len(harmless), len(harmless) - 1, (len(harmless) + 1) // 2} - {0, 1})
        shown = (yield [_without(base, made + harmless[-n:]) for n in sizes]) if sizes else []
        most = max(compress(sizes, shown), default=1)
        made, untried = made + harmless[-most:], harmless[:-most]


def _bold_guesses(program: Program, before: int) -> Iterable[Program]:
    """The set-up, and then all that led up to the finding, or only its last few steps."""
    steps = list(program.steps)
    start = next(n for n, step in enumerate(steps) if step.creates) + 1
    for count in (0, 2, 4, before):
        yield runnable(steps[:start] + steps[max(start, before - count) : before])


def _cuts(program: Program) -> list[_Cut]:
    cuts: list[_Cut] = []
    for index, step in enumerate(program.steps):
        optional = (
            step.options if step.verb in ("apply", "update") and step.binds != "guard" else ()
        )
        cuts += [(index, None), *((index, option) for option in optional)]
    return cuts


def _without(program: Program, cuts: list[_Cut]) -> Program:
    return runnable(
        [
            replace(step, options={k: v for k, v in step.options.items() if (n, k) not in cuts})
            for n, step in enumerate(program.steps)
            if (n, None) not in cuts
        ]
    )


def _has_workload(program: Program) -> bool:
    return any(step.creates for step in program.steps)


def _distinct(programs: Iterable[Program]) -> list[Program]:
    return list({p.source("it"): p for p in programs if _has_workload(p)}.values())
