"""Whether a controller has taken too long to put one particular thing right.

`progress` looks at a whole workload, and starts its clock again whenever any pod changes. A rule
that knows what one pod or one claim is owed needs no such quiet, and asks here.
"""

from collections.abc import Iterator
from typing import Any

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged, about, lasting
from podtruth.check.rules.progress.stalls import refusal_unheard
from podtruth.history.objects import Namespace, Workload
from podtruth.history.replay import Life
from podtruth.model.obstacles import obstacles, unheard_until
from podtruth.model.obstacles.refusals import news_delay, refusals
from podtruth.model.obstacles.retries import retry_delay


def overdue(
    case: Case,
    owner: Life[Workload],
    rule: str,
    step: str,
    owed: tuple[float, float],
    *,
    behind_creates: bool,
    **facts: Any,
) -> Iterator[Finding | Unjudged]:
    """`step` is as in "delete web-1", and `owed` is from when until when.

    It is `behind_creates` if a sync in which a create is refused may never get to it.
    """
    replay, lag = case.replay, case.lag(owner)
    homes = (home.deleted for home in replay.beside(owner, Namespace))
    start = max(owed[0], owner.born, replay.start)
    end = min(owed[1], replay.end, owner.deleted, *homes)
    if end <= lag.bare.step_due(start):
        return
    blocked = [
        (one.start, one.end)
        for one in replay.remembered(obstacles, owner)
        if behind_creates or not one.creates
    ]
    if behind_creates:  # a claim or a revision may be refused while no pod is missing
        heard = replay.remembered(refusals, owner)
        for refusal in heard:
            pause = retry_delay(owner, replay, heard[0].t, refusal.t)
            blocked.append((refusal.t - news_delay(replay), refusal.t + pause))
    for since, until in _free(start, end, blocked):
        if until <= lag.step_due(since):
            continue
        if until <= (unheard := unheard_until(owner, replay, since)):
            blinds = until >= replay.end
            yield Unjudged(rule, owner, since, until, refusal_unheard(unheard), blinds)
        else:
            yield about(
                owner,
                rule,
                f"its controller did not {step}",
                excess=lag.step_excess(since, until),
                **lasting(replay, owner, since, until),
                **facts,
            )


def _free(
    start: float, end: float, blocked: list[tuple[float, float]]
) -> Iterator[tuple[float, float]]:
    """What is left of a stretch of time."""
    for since, until in sorted(blocked):
        if start < min(since, end):
            yield start, min(since, end)
        start = max(start, until)
    if start < end:
        yield start, end
