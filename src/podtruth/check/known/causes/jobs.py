"""A Job's back-off, and the pods that its controller deletes."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.graces.disruptions import struck
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.causes.wakes import next_status, next_wake
from podtruth.check.known.entry import Excuse
from podtruth.history.objects import Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.job import BACKOFF_ROUNDING, backoff
from podtruth.model.kinds.job.fates import failed_pods, failure_times
from podtruth.model.kinds.job.record import Job
from podtruth.model.obstacles import obstacles


class Failure(NamedTuple):
    t: float
    in_a_row: int  # the most that there can have been since the last success
    until: float  # the next success, which ends any back-off


def failures(owner: Life[Job], replay: Replay) -> list[Failure]:
    pods = replay.dependents(owner, Pod)
    ended = failure_times(owner, replay)
    successes = [
        t
        for pod in pods
        if (t := pod.state.first(lambda p: p and p.phase == "Succeeded")) <= pod.deleted < FOREVER
        or (t < FOREVER and pod.deleted == FOREVER)
    ]
    # A deleted pod is timed from its deletion or from its end, whichever the controller goes by.
    # One that it let go of, to shrink, is no failure however it ends.
    counted = (pod for pod, _ in failed_pods(owner, replay))
    stopped = (pod.state.first(lambda p: p and p.phase == "Failed") for pod in counted)
    moments = {*ended, *(t for t in stopped if t < FOREVER)}
    unseen = 0 if replay.saw_creation(owner) else owner.first.reported("failed")
    found = []
    for t in sorted(moments | ({replay.start} if unseen else set())):
        reset = max((s for s in successes if replay.start < s < t - BACKOFF_ROUNDING), default=None)
        since = -FOREVER if reset is None else reset - BACKOFF_ROUNDING
        in_a_row = sum(since < e <= t + BACKOFF_ROUNDING for e in ended) + (
            unseen if reset is None else 0
        )
        until = min(
            (s for s in successes if s > max(t, replay.start) + BACKOFF_ROUNDING), default=FOREVER
        )
        found.append(Failure(t, max(in_a_row, 1), until))
    return found


def early_creates(case: Case, owner: Life[Job], failure: Failure) -> Excuse:
    """For the pods that a Job has room for, or is given room for, during one back-off."""
    t, end = failure.t, failure.t + backoff(failure.in_a_row)
    sizes = [0 if not job or job.suspended else job.replicas for job in owner.state.during(t, end)]
    added = sum(max(new - old, 0) for old, new in pairwise(sizes))
    room = sizes[0] - case.fields(owner)["active"].truth.steps.at(t).low
    return Excuse(t, end, max(room, 1) + added)


def frozen(case: Case, owner: Life[Job], start: float, end: float) -> Iterator[Excuse]:
    """While no status is written. A pod keeps its finalizer until the status has noted it."""
    yield from standstill(case, owner, start, end)
    yield Excuse(start, end, rule="finalizer")


def just_deleted(case: Case, owner: Life[Job]) -> Iterator[tuple[Life[Pod], float]]:
    """Each running pod that the Job may have deleted, and the write that ended that sync."""
    for life in case.pods(owner):
        before = life.state.before(life.deleted)
        if before and before.active and (written := after_deleting(case, owner, life)) < FOREVER:
            yield life, written


def after_deleting(case: Case, owner: Life[Job], pod: Life[Pod]) -> float:
    """The write that ended the sync in which the Job may have deleted this pod; else never."""
    if pod.deleted == FOREVER or not case.deleters.may_be_controller(pod):
        return FOREVER
    limit = case.lag(owner).due(pod.deleted)
    # A sync that ends the Job writes twice: around letting go of its pods.
    finished = finished_at(owner)
    written = finished if pod.deleted < finished <= limit else next_status(case, owner, pod.deleted)
    return written if written <= limit else FOREVER


def failed_deletes(case: Case, owner: Life[Job]) -> list[tuple[float, float]]:
    """From each delete that its controller was refused, until it has tried again."""
    replay = case.replay
    failed = [
        (fault.since, case.lag(owner).due(fault.t))
        for fault in struck(replay, owner)
        if fault.sort in ("refuse", "conflict") and fault.write.startswith("delete pods")
    ]
    return failed + [(o.start, o.end) for o in replay.remembered(obstacles, owner) if not o.creates]


def deadline_displaced(
    case: Case, owner: Life[Job], by: Callable[[float, float], bool]
) -> Iterator[Excuse]:
    """The deadline's timer is set once. `by` says if it was lost between its start and its time."""
    started = owner.state.first(lambda job: job and job.deadline is not None)
    if started < FOREVER:
        earliest, latest = case.replay.local(owner.as_of(started).deadline or 0)
        if by(started, max(latest, started)):
            yield Excuse(earliest, next_wake(case, owner, latest))


def finished_at(owner: Life[Job]) -> float:
    return owner.state.first(lambda job: job and job.finished)
