"""What a Job's status should say. `succeeded` and `failed` are totals that outlive their pods."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from itertools import accumulate
from typing import NamedTuple

from podtruth.history.objects import JOB_TRACKING, Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine, without_repeats
from podtruth.model.controller import Canary, ControllerModel, Goal, Hold, OwedStep, Retries
from podtruth.model.counting import (
    UNDEFINED,
    Between,
    Span,
    Truth,
    count,
    exactly,
    hull,
    undefined_while,
)
from podtruth.model.fields import Condition, Flag, counts
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.kinds.job import fates
from podtruth.model.kinds.job.record import COMPLETED, FAILED, Job, keep
from podtruth.model.lag import Cause, Grace, always
from podtruth.model.pods import creating, owned, reported, terminating, tracks

_EMPTY = {"parallelism": 0, "completions": 0}
BATCH_SECONDS = 1.0  # SyncJobBatchPeriod in job_controller.go
# DefaultJobPodFailureBackOff and MaxJobPodFailureBackOff, in the same file.
FIRST_BACKOFF, MAX_BACKOFF = 10.0, 600.0
# It times a back-off from a timestamp with whole seconds, and then batches its work.
BACKOFF_ROUNDING = 2.0
# After a sync that failed: DefaultJobApiBackOff and MaxJobApiBackOff, in job_controller.go.
FIRST_API_BACKOFF, MAX_API_BACKOFF = 1.0, 60.0
# Older releases had one back-off for failed pods and failed syncs, up to MaxJobBackOff.
OLD_MAX_BACKOFF = 360.0


SWAPPED = "wrongIndexes"


class _Counts(NamedTuple):
    """What decides how a Job ends."""

    succeeded: Between
    failed: Between
    lost: Between  # indexes
    active: Between
    stopping: Between
    restarted: Between
    overdue: Between
    fatal: Between  # failures that its policy ends it for
    won: Between  # rules of its success policy that are met


def truth(owner: Life[Job], replay: Replay) -> dict[str, Truth]:
    if owner.first.foreign:
        return {}
    pieces = owned(owner, replay, Pod)
    active = [(a, b, pod) for a, b, pod in pieces if pod.active]
    stopping = terminating(pieces)
    truths = {
        "active": count((Span(a, b, p.name) for a, b, p in active), "{} pod{s} {were} active")
    }
    if tracks(owner, replay, "ready", "JobReadyPods"):
        ready = (Span(a, b, pod.name) for a, b, pod in active if pod.ready)
        truths["ready"] = count(ready, "{} pod{s} {were} ready")
    if tracks(owner, replay, "terminating", "JobPodReplacementPolicy"):
        truths["terminating"] = stopping

    totals = {
        "succeeded": count(fates.successes(owner, replay).values(), "{} pod{s} had succeeded"),
        "failed": count(fates.failures(owner, replay), "{} pod{s} had failed"),
        FAILED: count(fates.failed_indexes(owner, replay).values(), "{} of its indexes had failed"),
    }
    if not replay.saw_creation(owner):
        for field, total in totals.items():  # pods that went before we looked are in it too
            unseen = Steps.constant(_counted_and_gone(owner, replay, field, total))
            total.steps = combine(
                lambda n, more: Between(n.low, n.high + more), total.steps, unseen
            )

    # The pods that decided how it will end may have gone before we looked, too.
    decided = {} if replay.saw_creation(owner) else owner.first.status
    endings = combine(
        lambda job, *counts: _endings(job or owner.first, _Counts(*counts), decided),
        owner.state,
        *(t.steps for t in (*totals.values(), truths["active"], stopping)),
        restart_count(owner, replay),
        _overdue(owner, replay, done_at(owner, replay, truths["active"])),
        count(fates.fatal_failures(owner, replay), "").steps,
        count(fates.policy_met(owner, replay), "").steps,
    )
    if fates.dropped(owner, replay):  # they decide no ending, and are owed a count all the same
        owed = count(fates.successes(owner, replay, with_dropped=True).values(), "").steps
        won = totals["succeeded"]
        won.steps = combine(lambda n, due: Between(due.low, n.high), won.steps, owed)
    if owner.first.index_limit is None:
        del totals[FAILED]
    if COMPLETED in owner.first.indexes:
        # It restates the count, which is judged for itself.
        restated = reported(owner, "succeeded", gone=0).map(exactly)
        truths[COMPLETED] = Truth(restated, "succeeded said {}")
        if replay.saw_creation(owner):
            totals[SWAPPED] = _wrong_indexes(owner, replay)
    totals["Complete"] = Truth(
        endings.map(lambda both: both[0]),
        ("pods had yet to succeed", "every pod that it needed had succeeded"),
    )
    totals["Failed"] = Truth(
        endings.map(lambda both: both[1]),
        ("it was within its deadline and its limit", "it was past its deadline or its limit"),
    )
    _keep_once_decided(owner, replay, "SuccessCriteriaMet", totals["Complete"], totals["Failed"])
    _keep_once_decided(owner, replay, "FailureTarget", totals["Failed"], totals["Complete"])
    _keep_once_finished(owner, replay, totals["Complete"], totals["Failed"])
    # A Job that is being deleted lets go of its pods without counting them. One that had ended
    # before we looked may have lost the pods that its totals are about.
    unknown = owner.state.map(lambda job: owner.first.finished or bool(job and job.deleting))
    undefined_while(unknown, totals.values())
    return truths | totals


def _counted_and_gone(owner: Life[Job], replay: Replay, field: str, total: Truth) -> int:
    """The most pods that a total can hold from before we looked, besides those that are in sight.

    A pod that has ended and lost its finalizer is in the total, or will be with the next write.
    Counting it twice would put the Job past its limit, or at its end, and then it owes nothing.
    """
    said = owner.first.reported(field)
    pods = (life.state.at(replay.start) for life in replay.dependents(owner, Pod))
    if any(pod and not pod.active and JOB_TRACKING in pod.finalizers for pod in pods):
        return said
    settled = owner.as_of(replay.lag(owner).due(replay.start)).reported(field)
    return min(said, max(settled - total.steps.at(replay.start).low, 0))


def _graces(replay: Replay) -> list[Grace]:
    """Where it counts ready pods, the controller gathers pod changes before it looks."""
    return [always(Cause.BATCHING, BATCH_SECONDS)] if replay.has("JobReadyPods") else []


def _retries(replay: Replay) -> Retries:
    if replay.version >= (1, 28):
        return Retries(FIRST_API_BACKOFF, MAX_API_BACKOFF)
    return Retries(FIRST_BACKOFF, OLD_MAX_BACKOFF)


def restart_count(owner: Life[Job], replay: Replay) -> Steps[Between]:
    """The restarts that count against backoffLimit: in the pods that run, and the most so far."""
    changes: dict[float, int] = defaultdict(int, {-FOREVER: 0})
    for a, b, pod in () if owner.first.never_restarts else owned(owner, replay, Pod):
        if (restarts := pod.restarts + pod.init_restarts) and not pod.terminal:
            changes[a] += restarts
            changes[b] -= restarts
    times = sorted(changes.keys() - {FOREVER})
    totals = list(accumulate(changes[t] for t in times))
    return Steps(times, list(map(Between, totals, accumulate(totals, max))))


def backoff(failures: int) -> float:
    """How long the controller waits before it replaces the last of so many failed pods."""
    return min(FIRST_BACKOFF * 2.0 ** min(failures - 1, 10), MAX_BACKOFF) if failures else 0


def done_at(owner: Life[Job], replay: Replay, active: Truth) -> float:
    """When every pod that it needs had succeeded, whether or not its controller had seen that."""
    succeeded = count(fates.successes(owner, replay, with_stopped=True).values(), "")
    return combine(
        lambda job, won, running: job and won.low >= _needed(job) > 0 and not running.high,
        owner.state,
        succeeded.steps,
        active.steps,
    ).first(bool)


def _needed(job: Job) -> int:
    return 1 if job.completions is None else job.completions


def _wrong_indexes(owner: Life[Job], replay: Replay) -> Truth:
    due = {COMPLETED: fates.successes(owner, replay), FAILED: fates.failed_indexes(owner, replay)}
    lists = owner.state.map(lambda job: job and job.indexes)
    wrong = [
        listed
        and any(
            index not in due[name] or due[name][index].start > t
            for name, ranges in listed.items()
            for low, high in ranges
            for index in range(low, high + 1)
        )
        for t, _, listed in lists.pieces()
    ]
    said = without_repeats(
        lists.times, [None if flag is None else int(bool(flag)) for flag in wrong]
    )
    fact = "an index was listed whose pods had not ended that way"
    return Truth(Steps.constant(exactly(0)), (fact, fact), reported=said)


def _overdue(owner: Life[Job], replay: Replay, done: float) -> Steps[Between]:
    """The deadline is nothing to a Job whose work was done well before it.

    That holds however late its controller gets to it, so no grace counts here.
    """
    spans: list[Span] = []
    for since, until, job in owner.versions():
        if job.deadline is not None and not job.suspended:
            earliest, latest = replay.local(job.deadline)
            if max(since, earliest) < replay.lag(owner).bare.due(done) + BATCH_SECONDS or spans:
                spans.append(Span(max(since, earliest), until, job.name, latest))
    return count(spans, "").steps


def _endings(job: Job, n: _Counts, decided: Mapping[str, int]) -> tuple[Between, Between]:
    """Complete, and Failed. Newer releases hold either back until no pod is terminating."""

    def fails(side: int) -> bool:
        lost = n.lost[side]
        too_many = job.max_failed_indexes is not None and lost > job.max_failed_indexes
        return bool(
            n.overdue[side]
            or n.fatal[side]
            or max(n.failed[side], n.restarted[side]) > job.backoff_limit
            or too_many
            or (lost and lost + n.succeeded[side] >= _needed(job))
        )

    must_fail, may_fail = fails(0), fails(1) or bool(decided.get("FailureTarget"))
    may_complete = bool(
        n.succeeded.high >= _needed(job) or n.won.high or decided.get("SuccessCriteriaMet")
    )
    must_complete = n.won.low or (n.succeeded.low >= _needed(job) and not n.active.high)
    settled = not n.stopping.high
    return (
        Between(int(bool(must_complete) and not may_fail and settled), int(may_complete)),
        Between(int(must_fail and not may_complete and settled), int(may_fail)),
    )


def _owes(owner: Life[Job], pods: list[Pod], replay: Replay, t: float) -> OwedStep | None:
    job = owner.as_of(t)
    if job.foreign or job.ending or any(pod.deleting and not pod.terminal for pod in pods):
        return None
    truths = replay.remembered(truth, owner)
    now = {name: true.steps.at(t) for name, true in truths.items()}
    if now["Complete"].high or now["Failed"].high:
        return None
    have, allowed = now["active"].low, 0 if job.suspended else job.replicas
    if have > allowed:
        return OwedStep(f"go from {have} to {allowed} pods")
    ended = now["succeeded"].high + now.get(FAILED, exactly(0)).high
    left = allowed * (not ended) if job.completions is None else job.completions - ended
    if have >= (wanted := min(allowed, left)):
        return None
    failed = [moment for moment in fates.failure_times(owner, replay) if moment <= t]
    pause = backoff(max(len(failed), now["failed"].high))
    if job.failure_policy and not replay.saw_creation(owner):
        pause = MAX_BACKOFF  # nothing tells of the failures that it ignored
    changed = max([replay.start, *(m for pod in pods if (m := _ended(pod, replay)) <= t), *failed])
    due = changed + pause + BACKOFF_ROUNDING if pause else changed
    return OwedStep(f"go from {have} to {wanted} pods", True, due)


def _goal(owner: Life[Job], pods: list[Pod], replay: Replay, t: float) -> Goal:
    """A Job's pods need not outlast it, so one that had ended before we looked has its word."""
    job, truths = owner.as_of(t), replay.remembered(truth, owner)
    running, hold = [pod for pod in pods if not pod.terminal], None

    def ended(way: str) -> bool:
        true = truths[way].steps.at(t) if way in truths else UNDEFINED
        return bool(true.low > 0 or (true.high and job.reported(way)))

    if ended("Failed"):
        advice = f"Read why with: kubectl describe job/{job.name} -n {job.namespace}"
        hold = Hold("failed", "it has failed, and will not run again", advice)
    elif job.suspended:
        hold = Hold("pause", "it is paused by spec.suspend", "Set spec.suspend to false.")
    return Goal(job.replicas, running, running, hold, ended("Complete") and not running)


def _ended(pod: Pod, replay: Replay) -> float:
    return replay.lives[pod.uid].state.first(lambda p: isinstance(p, Pod) and p.terminal)


def _keep_once_decided(
    owner: Life[Job], replay: Replay, decision: str, ending: Truth, other: Truth
) -> None:
    """A decision that was right stands while the pods stop, whatever becomes of the spec."""
    decided = owner.state.first(lambda job: job and job.reported(decision))
    if decided < FOREVER and hull(replay.lag(owner).views(ending.steps, decided)).high:
        stands = Steps([-FOREVER, decided], [False, True])
        ending.steps = combine(lambda n, on: Between(n.low, 1) if on else n, ending.steps, stands)
        other.steps = combine(lambda n, on: Between(0, n.high) if on else n, other.steps, stands)


def _keep_once_finished(owner: Life[Job], replay: Replay, *endings: Truth) -> None:
    """How a Job ended is final, whatever its pods and the clock do afterwards."""
    finished = owner.state.first(lambda job: job and job.finished)
    for ending in endings if finished < FOREVER else ():
        steps = ending.steps
        last = hull(replay.lag(owner).views(steps, finished))
        kept = bisect_left(steps.times, finished)
        ending.steps = Steps([*steps.times[:kept], finished], [*steps.values[:kept], last])


KIND = KindModel(
    ResourceModel(group="batch", record=Job, keep=keep),
    StatusModel(
        fields=counts(f"active ready terminating succeeded failed {COMPLETED} {FAILED}")
        | dict.fromkeys(("Complete", "Failed"), Condition())
        | {SWAPPED: Flag()},
        about="Owned pods. The totals outlive them, and one that is deleted and then exits with 0 "
        "may count in either. One that is removed once a success policy is met need not count. "
        "Restarts of containers and init containers fail an OnFailure Job once they exceed its "
        "limit. Of a Job that had ended before the history began, only the first three fields are "
        "judged.",
        truth=truth,
        why_not="another controller manages them",
        at_most=(("ready", "active"),),
    ),
    ControllerModel(
        makes_pods=True,
        creating=creating,
        retries=_retries,
        owes=_owes,
        goal=_goal,
        graces=_graces,
        backoff=backoff,
        counts_own_steps=True,
        reads_own_status=True,
        # A Job acknowledges no spec, but an empty one ends at once.
        canary=Canary(lambda _: _EMPTY, lambda _, seen: "conditions" in seen["status"], anew=True),
    ),
)
