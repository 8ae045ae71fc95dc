"""When a controller syncs a workload again: because something enqueued it, or for a retry."""

import math
from bisect import bisect_left, bisect_right
from typing import Any

from podtruth.history.objects import Workload
from podtruth.history.replay import Life, Replay
from podtruth.model.custom.lookup import kind_of
from podtruth.model.obstacles.refusals import events_rate_limited, news_delay, refusals

# A sync may also fail for a reason that we never hear of, such as a conflict on its status. The
# number is podtruth's own choice. It is small because each one doubles the time for a retry.
UNHEARD_FAILURES = 2
_MANY = 100  # failures, by which any work queue has reached its longest delay


def wakes(owner: Life[Workload], replay: Replay) -> list[float]:
    """Every write to the workload, or to something that its controller follows for it."""
    times = [*owner.state.times, *kind_of(owner, replay).controller.follows(owner, replay)]
    return sorted(t for t in times if t > replay.start)


def failures(owner: Life[Any], replay: Replay, began: float, t: float) -> float:
    """The most syncs that can have failed in a row, from `began` until `t`.

    A work queue counts an object's failures, and doubles its delay with each. Retries alone fail
    about log2 of the time that has passed. But anything that enqueues the object brings another
    sync at once, and that counts as well. Where we hear of every refusal, their number is a bound.
    """
    if began <= replay.start:
        return _MANY
    first = kind_of(owner, replay).controller.retries(replay).first

    def retries(until: float) -> float:
        return math.log2(max(until - began, 0) / first + 1) + 1

    most, woken = 0.0, replay.remembered(wakes, owner)
    for moment in woken[bisect_left(woken, began) : bisect_right(woken, t)][:_MANY]:
        most = max(most, retries(moment)) + 1
    latest = t + news_delay(replay)
    heard = sum(began <= refusal.t <= latest for refusal in replay.remembered(refusals, owner))
    if heard and not events_rate_limited(owner, replay, t):
        most = min(most, heard + UNHEARD_FAILURES)
    return max(most, retries(t))


def retry_delay(owner: Life[Any], replay: Replay, began: float, t: float) -> float:
    """The longest that the retry can take which is pending at `t`."""
    first, longest = kind_of(owner, replay).controller.retries(replay)
    return min(first * math.pow(2, failures(owner, replay, began, t) - 1), longest)
