"""`invented`: a write changed a field to a value that no correct controller could have written."""

from collections.abc import Iterator

from podtruth.check.case import Case, Field
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.rule import Rule, Sort
from podtruth.check.views import is_justified
from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.text import duration


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding]:
    if not case.kind(owner).status.spans_objects:
        for field in case.fields(owner).values():
            if not field.meaning.spans_objects:
                yield from _of(case, field)


def _of(case: Case, field: Field) -> Iterator[Finding]:
    replay, owner = case.replay, field.owner
    for t, replaced, value in _out_of_date(field, replay.end):
        lag = case.lag(owner, field.name)
        # Of what was there before us, an early write may rest on a state that we never saw.
        if t <= owner.born or (
            not replay.saw_creation(owner) and lag.oldest_view(t) <= replay.start
        ):
            continue
        if field.kind.status.written_by_admission and lag.due(t) > replay.end:
            continue  # the pod that it is for may yet come
        if is_justified(case, field, value, t):
            continue
        truth = field.truth.steps.at(t).nearest(value)
        last_true = field.truth.last_true(value, t)
        was_true = max(owner.born, replay.start) < last_true < t
        ago = f", last true {duration(t - last_true)} earlier," if was_true else ""
        fact, end = field.truth.explain(t, truth), min(field.wrong_until(t), replaced)
        if truth == value:
            fact, end = "the statuses that it adds up never had that total", replaced
        yield about(
            owner,
            "invented",
            f"{field.name} was set to {field.meaning.show(value)}{ago} while {fact}",
            field=field.name,
            reported=value,
            truth=truth,
            excess=lag.oldest_view(t) - last_true if was_true and truth != value else None,
            **lasting(replay, owner, t, end, still_wrong=bool(field.error.at(end))),
        )


def _out_of_date(field: Field, end: float) -> Iterator[tuple[float, float, int]]:
    """The writes that do not simply match their own moment, which few fail to."""
    truth, pieces = field.truth, field.reported.pieces(field.owner.born, end)
    if truth.sums:
        now = truth.sums.at
        return ((t, until, n) for t, until, n in pieces if n is not None and n != now(t))
    if field.kind.controller.derivable:
        return ((t, until, n) for t, until, n in pieces if n is not None)
    true = truth.steps.at
    return ((t, until, n) for t, until, n in pieces if n is not None and not true(t).allows(n))


RULE = Rule(check, Sort.WRITE)
