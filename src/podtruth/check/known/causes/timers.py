"""Pods that wait out minReadySeconds, which only a timer in their controller notices."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any, NamedTuple

from podtruth.check.case import Case
from podtruth.check.known.causes.wakes import next_wake
from podtruth.check.known.entry import Excuse, Excuses
from podtruth.history.objects import Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.lag import TIMER_ROUNDING, Cause
from podtruth.model.pods import deadline, min_ready, owns


class Wait(NamedTuple):
    pod: str
    began: float  # when the pod turned Ready, or the wait was set
    fresh: bool  # its controller saw the pod turn Ready, so it asked for a timer
    seconds: int
    earliest: float  # the bounds on when the pod has been Ready for long enough
    latest: float
    over: float  # when it stopped being Ready, or the wait was changed


def waits(owner: Life[Any], replay: Replay) -> list[Wait]:
    """In order of their beginning. Those that were cut short are among them."""
    found, seconds = [], min_ready(owner)
    for life in replay.dependents(owner, Pod):
        ready = life.state.map(
            lambda p: p.ready_since if p and p.ready and owns(owner.first, p) else None
        )
        for a, b, since in ready.pieces():
            for began, over, wait in seconds.pieces(a, b) if since is not None else ():
                before = life.state.before(began)
                fresh = bool(before and not before.ready and began > max(owner.born, replay.start))
                earliest, latest = deadline(life.as_of(began), wait, replay)
                if wait and latest > began:
                    found.append(Wait(life.name, began, fresh, wait, earliest, latest, over))
                elif wait and began <= replay.start:  # it may have been missed before we looked
                    found.append(Wait(life.name, began, False, wait, began, began, over))
    return sorted(found, key=lambda wait: wait.began)


def missed(case: Case, owner: Life[Any], wait: Wait, timer: float = FOREVER) -> Excuse:
    """A pod that has no timer of its own is counted at the next sync, whatever brings that."""
    end = min(next_wake(case, owner, wait.latest), timer, wait.over)
    return Excuse(wait.earliest, end, about=wait.pod)


def behind_a_timer(wait: Wait, set_at: list[float]) -> bool:
    """A work queue keeps one timer a workload, the earliest. `set_at` must be in order."""
    earlier = set_at[: bisect_left(set_at, wait.began)][-1:]
    return not wait.fresh or any(wait.began - t <= wait.seconds + TIMER_ROUNDING for t in earlier)


def set_late(case: Case, owner: Life[Any], wait: Wait) -> bool:
    """A timer is set for the whole of minReadySeconds, from when the controller hears of the pod.

    One that was away when the pod turned Ready hears late, and its timer is late by as much.
    """
    lag = case.lag(owner)
    away = lag.given(wait.began, lag.due(wait.began)).keys() & {Cause.FAULT, Cause.RESTART}
    return bool(away)


def fires_early(wait: Wait, rounding: float) -> bool:
    """If the node's clock is ahead, such a timer fires before the pod's timestamp is old enough."""
    return wait.began + wait.seconds + rounding < wait.earliest


def behind_a_namesake(case: Case, owner: Life[Any], wait: Wait) -> bool:
    """The queue knows a workload by name, so a timer outlives the one that it was set for."""
    for old in case.same_name_predecessors(owner):
        for theirs in case.replay.remembered(waits, old):
            last_set = min(theirs.over, old.gone, theirs.latest + theirs.seconds)
            pending = wait.began <= last_set + theirs.seconds + TIMER_ROUNDING
            if (
                pending
                and theirs.began + theirs.seconds <= wait.began + wait.seconds + TIMER_ROUNDING
            ):
                return True
    return False


def set_before_we_looked(owner: Life[Any], replay: Replay) -> list[float]:
    """A pod that was Ready for a moment just before a watch began has left a timer."""
    return [] if replay.saw_creation(owner) else [replay.start]


def passed_on(of_a_set: Excuses) -> Excuses:
    """A Deployment repeats what its ReplicaSets say. Only an error that they have excuses it."""

    def excuses(case: Case, owner: Life[Any]) -> Iterator[Excuse]:
        if not isinstance(owner.first, Deployment):
            yield from of_a_set(case, owner)
            return
        for life in case.replay.dependents(owner, ReplicaSet):
            error = case.fields(life)["availableReplicas"].error
            short = error.map(lambda e: max(0, e[1] - e[0]) if e else 0)
            taken: Steps[int] = Steps.constant(0)
            for excuse in of_a_set(case, life):
                # The ReplicaSet takes a moment to put it right, and the Deployment waits for that.
                span = Steps([-FOREVER, excuse.start, case.lag(owner).due(excuse.end)], [0, 1, 0])
                mine = combine(lambda on, n, gone: int(on and n > gone), span, short, taken)
                taken = combine(int.__add__, taken, mine)
                for a, b, counts in mine.pieces():
                    if counts:
                        yield excuse._replace(start=a, end=b)

    return excuses
