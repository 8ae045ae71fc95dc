"""When a controller looks at a workload again, which repairs whatever it had missed."""

from typing import Any

from podtruth.check.case import Case
from podtruth.history.objects import Workload
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, following
from podtruth.model.obstacles.retries import wakes

# A controller's caches of two kinds hear of changes this far apart, at most, on a healthy machine.
# Kubernetes orders nothing between two watches, so this is podtruth's own choice.
CACHE_SKEW = 1.0


def next_wake(case: Case, owner: Life[Any], after: float) -> float:
    return following(case.replay.remembered(wakes, owner), after)


def asleep_until(case: Case, owner: Life[Any], change: float) -> float:
    """The wake that repairs a change which its controller reads from a cache of another kind.

    One that comes at once may still read the old state. But if the next thing to happen is a
    write of the status, then that wake did see the change, and its sync was merely late.
    """
    first, sure = next_wake(case, owner, change), next_wake(case, owner, change + CACHE_SKEW)
    return first if sure == next_status(case, owner, change + CACHE_SKEW) < FOREVER else sure


def status_writes(owner: Life[Workload], _: Replay) -> list[float]:
    """When its status changed. What was there when we first saw it is no write."""
    statuses = owner.state.map(lambda w: (w or owner.first).told)
    return [t for t in statuses.times[1:] if t < owner.gone]


def next_status(case: Case, owner: Life[Any], after: float) -> float:
    return following(case.replay.remembered(status_writes, owner), after)
