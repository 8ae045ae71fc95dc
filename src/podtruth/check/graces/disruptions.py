"""The time in which the scenario itself kept a controller from its work.

Each of these graces is bounded by its record: it ends when the disruption does.
"""

from collections.abc import Iterator
from itertools import pairwise

from podtruth.history.objects import Custom, Object, Workload
from podtruth.history.records import CONTROLLER_MANAGER, OPERATOR, Action, Fault, Wait
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER
from podtruth.model.custom.lookup import kind_of
from podtruth.model.lag import Cause, Grace

_FAILS_A_WRITE = ("refuse", "conflict", "lose", "restart-api")


def struck(replay: Replay, owner: Life[Object] | None) -> list[Fault]:
    """The faults that struck an object's controller, or with None the controller manager."""
    custom = bool(owner and isinstance(owner.first, Custom))
    return [f for f in replay.records(Fault) if f.outage or (f.subject.kind == OPERATOR) == custom]


def faults(replay: Replay, owner: Life[Workload] | None) -> Iterator[Grace]:
    for fault in struck(replay, owner):
        if fault.sort == "stale" and owner and not _follows(owner, replay, fault.kind):
            continue
        yield Grace(fault.since, fault.t, Cause.FAULT, ages=fault.ages)
        if owner and fault.sort in _FAILS_A_WRITE:
            # It may take the write that failed for a pod that did, and back off as from the first.
            pause = kind_of(owner, replay).controller.backoff(1)
            yield Grace(fault.t, fault.t + pause, Cause.BACK_OFF)


def _follows(owner: Life[Workload], replay: Replay, word: str) -> bool:
    """Whether its controller acts on a kind, which may be named by its resource."""
    kind = kind_of(owner, replay)
    # An operator may follow anything. A follower of pods, such as a disruption budget, also reads
    # their owners.
    if isinstance(owner.first, Custom) or not kind.controller.makes_pods:
        return True
    above = (parent.kind for parent in owner.first.owners)
    names = (kind.name, *kind.status.reads, *kind.controller.through, *above)
    return word.lower().removesuffix("s") in map(str.lower, names)


def restarts(replay: Replay) -> Iterator[Grace]:
    """From `restart_controllers` and `controllers_paused`. Only a pause keeps the old cache."""
    pauses = [action.t for action in replay.records(Action) if action.verb == "pause"]
    for wait in replay.records(Wait):
        if wait.subject == CONTROLLER_MANAGER:
            paused = any(wait.since <= t <= wait.t for t in pauses)
            yield Grace(wait.since, wait.t, Cause.RESTART, ages=paused)


def start_ups(replay: Replay) -> Iterator[Grace]:
    """While an operator that the scenario had started, or restarted, was yet to take a step.

    One that starts late still reads the present, so this excuses its silence and no write. Only
    one that has been seen at work is blamed for a longer silence than --operator-start allows. The
    rule `operator-start` makes a scenario inconclusive whose operator has not.
    """
    starts = [action.t for action in replay.records(Action) if action.subject.kind == OPERATOR]
    for t, next_start in pairwise([*starts, FOREVER]):
        limit = t + replay.header.operator_start
        if first_step(replay, replay.start) > t:
            limit = max(limit, replay.end)
        yield Grace(t, min(limit, next_start, first_step(replay, t)), Cause.START_UP)


def first_step(replay: Replay, after: float) -> float:
    """An operator's first write: of a status, of a dependent, or one that a fault met."""
    struck = (f for f in replay.records(Fault) if f.write and f.subject.kind == OPERATOR)
    # The write that sets off a kill is the old process's, and comes before the restart.
    steps = [fault.since for fault in struck if fault.since > after]
    for life in replay.of_kind(Custom):
        writes = life.state.map(lambda it: it.told if it else {}).times
        births = (child.born for child in replay.dependents(life, Object))
        steps += (t for t in (*writes, *births) if after < t < life.gone)
    return min(steps, default=FOREVER)
