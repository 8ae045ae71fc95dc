"""Whether a controller left a chore undone for longer than a step may take."""

from collections.abc import Sequence
from itertools import pairwise

from podtruth.check.case import Case
from podtruth.history.objects import Namespace, Workload
from podtruth.history.replay import Life
from podtruth.model.obstacles import obstacles


def idle_since(
    case: Case,
    owner: Life[Workload],
    start: float,
    end: float,
    steps: Sequence[float] = (),
    *,
    creates: bool,
) -> tuple[float, float] | None:
    """From when until when it was at fault, for a chore that it owed from `start` to `end`.

    Its time begins anew at each of its `steps` towards the chore, and after each obstacle.
    `creates` is whether a sync that fails to create a pod never gets as far as this chore.
    """
    replay, lag = case.replay, case.lag(owner)
    homes = replay.beside(owner, Namespace)
    start = max(start, replay.start)
    end = min(end, replay.end, owner.deleted, *(home.deleted for home in homes))
    if end <= lag.bare.step_due(start):
        return None
    for obstacle in replay.remembered(obstacles, owner):
        if (creates or not obstacle.creates) and obstacle.start < end:
            start = max(start, obstacle.end)
    for since, until in pairwise([start, *(t for t in steps if start < t < end), end]):
        if until > lag.step_due(since):
            return since, end
    return None
