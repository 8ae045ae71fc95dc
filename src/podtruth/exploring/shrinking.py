"""Cutting a program down to what its finding needs. Each round's candidates run side by side."""

from collections.abc import Generator, Iterable

from msgspec.structs import replace

from podtruth.exploring.program import Program, runnable

MAX_ROUNDS = 10

# It yields candidates, and is sent whether each showed the finding.
Shrinking = Generator[list[Program], list[bool], None]
_Cut = tuple[int, str | None]  # a step, or one of its options


def shrinking(program: Program) -> Shrinking:
    """The smallest candidate that showed the finding is the result. No one cut from it shows it."""
    guesses = _distinct([*_bold_guesses(program), program])
    shown = yield guesses
    if not any(shown):
        shown = yield (guesses := [program] * 3)  # it may take a race
        if not any(shown):
            return
    best = _smallest(guesses, shown)
    for _ in range(MAX_ROUNDS // 2):
        cuts = {cut: _without(best, [cut]) for cut in _cuts(best)}
        cuts = {cut: less for cut, less in cuts.items() if _has_workload(less)}
        shown = (yield list(cuts.values())) if cuts else []
        harmless = [cut for cut, still in zip(cuts, shown, strict=True) if still]
        if not harmless:
            return
        # Cuts that are harmless one by one mostly are together, unless either of two steps will do.
        sizes = {len(harmless), len(harmless) - 1, (len(harmless) + 1) // 2} - {0, 1}
        together = _distinct(_without(best, harmless[-n:]) for n in sorted(sizes))
        best = _smallest(list(cuts.values()), shown)
        if together and any(shown := (yield together)):
            best = min(best, _smallest(together, shown), key=lambda p: p.size)


def _bold_guesses(program: Program) -> Iterable[Program]:
    """The set-up, with nothing more or with each half of the rest."""
    steps = list(program.steps)
    start = next(n for n, step in enumerate(steps) if step.verb == "apply") + 1
    middle = (start + len(steps)) // 2
    for rest in ([], steps[start : middle + 1], steps[middle:]):
        yield runnable(steps[:start] + rest)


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
    return any(step.verb == "apply" for step in program.steps)


def _distinct(programs: Iterable[Program]) -> list[Program]:
    return list({p.source("it"): p for p in programs if _has_workload(p)}.values())


def _smallest(programs: list[Program], shown: list[bool]) -> Program:
    return min((p for p, it in zip(programs, shown, strict=True) if it), key=lambda p: p.size)
