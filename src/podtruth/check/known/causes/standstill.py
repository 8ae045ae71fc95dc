"""The excuse for a status that nobody writes: it goes on saying what was true at its last write."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from podtruth.check.case import Case, Field
from podtruth.check.known.causes.wakes import status_writes
from podtruth.check.known.entry import Excuse
from podtruth.check.views import is_justified
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, Steps
from podtruth.model.counting import UNDEFINED, Between, exactly, hull
from podtruth.model.kinds.daemonset import DaemonSet

# Two reasons for which one status stands still do not make it any more wrong.
STANDSTILL = "(standstill)"


def standstill(
    case: Case, owner: Life[Any], start: float, end: float, knew: Steps[float] | None = None
) -> Iterator[Excuse]:
    """`knew` is the moment up to which a write at any time is known to have seen the pods."""
    writes = case.replay.remembered(status_writes, owner)
    first, last = bisect_right(writes, start), bisect_right(writes, end)
    for index, (since, until) in enumerate(pairwise([start, *writes[first:last], end]), first):
        for field in case.fields(owner).values():
            held = exactly(field.reported.at(max(since, owner.born)) or 0)
            written = writes[index - 1] if index else owner.born
            kept = field.name == "observedGeneration" and field.reported.before(written) == held.low
            if (index or held.low) and not (kept and _awaited_pods(case, owner, written)):
                held = _rightly(
                    case, field, held.low, written, knew.at(written) if knew else -FOREVER
                )
            yield from holding(field, held, since, until)


def _awaited_pods(case: Case, owner: Life[Any], t: float) -> bool:
    """Until it has seen its own steps, a DaemonSet writes its counters and not the generation."""
    steps = (step for pod in case.pods(owner) for step in (pod.born, pod.deleted))
    return isinstance(owner.first, DaemonSet) and any(
        case.lag(owner).oldest_view(t) < s < t for s in steps
    )


def _rightly(case: Case, field: Field, said: int, written: float, informed: float) -> Between:
    """What a write could rightly have said."""
    horizon = case.lag(field.owner).oldest_view(written)
    seen = hull(field.truth.steps.during(min(max(horizon, informed), written), written))
    unseen = horizon <= case.replay.start and not case.replay.saw_creation(field.owner)
    if unseen or seen == UNDEFINED:
        return exactly(said)
    # Caches of different ages give values that were true at no one moment.
    never_true = field.truth.last_true(said, written) < horizon
    if never_true and is_justified(case, field, said, written):
        return exactly(said)
    return seen


def holding(field: Field, held: Between, start: float, end: float) -> Iterator[Excuse]:
    """For a field that keeps one of these values while the truth moves on."""
    for since, until, true in field.truth.steps.pieces(start, end):
        if true.low > held.low:
            yield Excuse(since, until, true.low - held.low, STANDSTILL, field.name, "low")
        if true.high < held.high:
            yield Excuse(since, until, held.high - true.high, STANDSTILL, field.name, "high")
