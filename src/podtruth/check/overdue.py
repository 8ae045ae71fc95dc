"""For the rules of the form "this must not stay so": a finding for each time that it did."""

from collections.abc import Iterable, Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.history.objects import Object
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, Steps
from podtruth.model.lag import Lag

Spell = tuple[float, float, str]  # from, until, and what was wrong


def spells(wrong: Steps[str], start: float = -FOREVER, end: float = FOREVER) -> Iterator[Spell]:
    """`wrong` says what is wrong at each moment, and is empty while nothing is."""
    return (piece for piece in wrong.pieces(start, end) if piece[2])


def overdue(
    case: Case,
    life: Life[Object],
    rule: str,
    field: str,
    found: Iterable[Spell],
    *,
    step: bool = False,
    lag: Lag | None = None,
) -> Iterator[Finding]:
    """Each spell has the allowed lag to itself, or with `step` the time for a step.

    One that lies within another says nothing new, as when every pod has the same wrong port.
    """
    replay, lag, told_until = case.replay, lag or case.lag(life), -FOREVER
    for start, end, what in sorted(found, key=lambda spell: (spell[0], -spell[1])):
        start, end = max(start, replay.start), min(end, replay.end)
        if end <= told_until or not lag.is_late(start, end):
            continue
        excess = lag.step_excess(start, end) if step else lag.excess(start, end)
        if excess > 0:
            told_until = end
            facts = lasting(replay, life, start, end)
            yield about(life, rule, what, field=field, excess=excess, **facts)
