"""The writes to what a quota says is used, and how long each stands.

Admission adds to it. The controller counts afresh from its cache, but only when a pod ends, when
the limits change, and every five minutes.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from podtruth.check.case import Case, Field
from podtruth.check.reasons import Code, Reason
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import following
from podtruth.model.kinds import KINDS
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.lag import Lag

# The controller counts every quota afresh this often: the default of --resource-quota-sync-period.
RECOUNT_SECONDS = 300.0
UNSEEN = Reason(
    Code.RECOUNT_UNSEEN,
    "a quota was wrong from the start, and a known bug explains that until its next recount; "
    "watch for over five minutes, with --for 6m",
)


USED = " ".join(KINDS["ResourceQuota"].status.fields)


class Write(NamedTuple):
    field: str
    t: float
    recount: float
    surplus: int
    shortfall: int
    room: int  # admission never charges past the limit
    unseen: bool  # nothing is known of what led to it
    recounted: bool  # by the controller: admission never lowers it


def quota_writes(case: Case, owner: Life[ResourceQuota]) -> Iterator[Write]:
    for field in case.fields(owner).values():
        yield from _writes(case, owner, field)


def end_of(life: Life[Pod]) -> float:
    return life.state.first(lambda pod: not pod or pod.terminal, life.born)


def recounts(case: Case, owner: Life[ResourceQuota]) -> list[float]:
    """A pod that has finished brings another count when it is removed."""
    ends = [t for life in case.pods(owner) for t in (end_of(life), life.gone)]
    return sorted(ends + owner.state.map(lambda quota: quota and quota.hard).times)


def _writes(case: Case, owner: Life[ResourceQuota], field: Field) -> Iterator[Write]:
    replay, previous = case.replay, None
    counted = recounts(case, owner)
    values = owner.state.map(lambda quota: quota.status.get(field.name) if quota else None)
    for t, replaced, said in values.pieces(owner.born):
        if said is None:
            continue
        since = max(t, replay.start)
        recount = min(following(counted, since), t + RECOUNT_SECONDS)
        seen = field.truth.steps.during(
            since, max(since, min(case.lag(owner).due(t), replaced, recount))
        )
        fewest, most = min(true.high for true in seen), max(true.low for true in seen)
        room = owner.as_of(t).limits.get(field.name, said + fewest) - fewest
        recounted = previous is None or said < previous
        unseen = t <= replay.start
        yield Write(field.name, t, recount, said - fewest, most - said, room, unseen, recounted)
        previous = said


def near(times: list[float], t: float, lag: Lag) -> int:
    return bisect_right(times, lag.due(t)) - bisect_left(times, lag.oldest_view(t))
