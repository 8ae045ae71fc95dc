"""What a Job's counters and conditions should say."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Mapping
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from podtruth.history.objects import JOB_TRACKING, Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine, without_repeats
from podtruth.model.counting import (
    Between,
    Span,
    Truth,
    count,
    exactly,
    hull,
    undefined_while,
)
from podtruth.model.kinds.job import fates, start
from podtruth.model.kinds.job.record import COMPLETED, FAILED, STARTED, Job
from podtruth.model.pods import owned, reported, terminating, tracks

BATCH_SECONDS = 1.0  # SyncJobBatchPeriod in job_controller.go
SWAPPED = "wrongIndexes"
SUSPENDED = "Suspended"
# Each ending, and the condition by which a Job says so before its pods have stopped.
DECISIONS = {"Complete": "SuccessCriteriaMet", "Failed": "FailureTarget"}
_FACTS = {
    "Complete": ("pods had yet to succeed", "every pod that it needed had succeeded"),
    "Failed": ("it was within its deadline and its limit", "it was past its deadline or its limit"),
}


class _Counts(NamedTuple):
    """What decides how a Job ends."""

    succeeded: Between
    failed: Between
    lost: Between  # indexes
    active: Between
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

    totals = _totals(owner, replay)
    decisions = _decisions(owner, replay, totals, truths["active"])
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
    totals |= _conditions(owner, replay, decisions, stopping)
    if replay.has("SuspendJob"):
        totals[SUSPENDED] = _suspended(owner, decisions)
    if started := start.start_time(owner, replay):
        totals[STARTED] = started
    # A Job that is being deleted lets go of its pods without counting them. One that had ended
    # before we looked may have lost the pods that its totals are about.
    unknown = owner.state.map(lambda job: owner.first.finished or bool(job and job.deleting))
    undefined_while(unknown, totals.values())
    return truths | totals


def _totals(owner: Life[Job], replay: Replay, without: Container[str] = ()) -> dict[str, Truth]:
    won = fates.successes(owner, replay, without=without)
    lost = fates.failed_indexes(owner, replay, without)
    totals = {
        "succeeded": count(won.values(), "{} pod{s} had succeeded"),
        "failed": count(fates.failures(owner, replay, without), "{} pod{s} had failed"),
        FAILED: count(lost.values(), "{} of its indexes had failed"),
    }
    if not replay.saw_creation(owner):
        for field, total in totals.items():  # pods that went before we looked are in it too
            unseen = Steps.constant(_counted_and_gone(owner, replay, field, total))
            total.steps = combine(
                lambda n, more: Between(n.low, n.high + more), total.steps, unseen
            )
    return totals


def _decisions(
    owner: Life[Job], replay: Replay, totals: dict[str, Truth], active: Truth
) -> dict[str, Truth]:
    """Whether it is to end in each way, once its pods have stopped.

    A Job that decides to end deletes the pods that still run, and those then fail or succeed. They
    are in its totals, but they are left out here: or else a wrong decision would justify itself.
    """
    if killed := fates.killed(owner, replay):
        totals = _totals(owner, replay, killed)
    # The pods that decided how it will end may have gone before we looked.
    decided = {} if replay.saw_creation(owner) else owner.first.status
    both = combine(
        lambda job, *counts: _endings(job or owner.first, _Counts(*counts), decided),
        owner.state,
        *(t.steps for t in (*totals.values(), active)),
        restart_count(owner, replay),
        _overdue(owner, replay, done_at(owner, replay, active)),
        count(fates.fatal_failures(owner, replay, killed), "").steps,
        count(fates.policy_met(owner, replay, killed), "").steps,
    )
    complete = Truth(both.map(itemgetter(0)), _FACTS["Complete"])
    failed = Truth(both.map(itemgetter(1)), _FACTS["Failed"])
    _keep_once_decided(owner, replay, DECISIONS["Complete"], complete, failed)
    _keep_once_decided(owner, replay, DECISIONS["Failed"], failed, complete)
    _keep_once_finished(owner, replay, complete, failed)
    return {"Complete": complete, "Failed": failed}


def _conditions(
    owner: Life[Job], replay: Replay, decisions: dict[str, Truth], stopping: Truth
) -> dict[str, Truth]:
    """A Job says at once how it will end, and that it has ended only when no pod is terminating.

    Releases before 1.31 do not have the first step, and do not wait, which is a known bug. Later
    ones wait unless both of the gates are off (delayTerminalCondition in job_controller.go).
    """
    gated_on = replay.has("JobManagedBy") or replay.has("JobPodReplacementPolicy")
    in_two_steps = replay.version >= (1, 31) and gated_on
    may_not_wait = replay.version >= (1, 31) and not gated_on
    finished = owner.state.map(lambda job: bool(job and job.finished))

    def ended(decision: Between, pods: Between) -> Between:
        return Between(0, decision.high if may_not_wait else 0) if pods.high else decision

    def announced(decision: Between, over: bool) -> Between:
        """The ending itself says as much, and an older release may have written that."""
        return Between(0, decision.high) if over else decision

    conditions = {}
    for name, decision in decisions.items():
        not_yet, fact = _FACTS[name]
        if any(pods.high for pods in stopping.steps.values):
            not_yet += ", or a pod was still terminating"
        conditions[name] = Truth(combine(ended, decision.steps, stopping.steps), (not_yet, fact))
        if in_two_steps:
            steps = combine(announced, decision.steps, finished)
            conditions[DECISIONS[name]] = Truth(steps, _FACTS[name])
    if owner.first.failure_rules and not in_two_steps:  # then only a rule FailJob is announced
        fatal = count(fates.fatal_failures(owner, replay, fates.killed(owner, replay)), "").steps
        by_rule = combine(
            lambda decision, n: Between(min(decision.low, n.low), decision.high),
            decisions["Failed"].steps,
            fatal,
        )
        conditions["FailureTarget"] = Truth(combine(announced, by_rule, finished), _FACTS["Failed"])
    return conditions


def _suspended(owner: Life[Job], decisions: dict[str, Truth]) -> Truth:
    """The controller leaves the condition as it is once the Job is to end."""

    def true(job: Job | None, *endings: Between) -> Between:
        if job is None or job.ending or any(ending.high for ending in endings):
            return Between(0, 1)
        return exactly(int(job.suspended))

    steps = combine(true, owner.state, *(decision.steps for decision in decisions.values()))
    return Truth(steps, ("spec.suspend was false", "spec.suspend was true"))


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
    in_time = replay.lag(owner).bare.due(done) + BATCH_SECONDS
    for since, until, earliest, latest in start.deadlines(owner, replay):
        if max(since, earliest) < in_time or spans:
            spans.append(Span(max(since, earliest), until, owner.name, latest))
    return count(spans, "").steps


def _endings(job: Job, n: _Counts, decided: Mapping[str, int]) -> tuple[Between, Between]:
    """Whether it is to complete, and to fail. Where it has grounds for both, either will do."""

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
    return (
        Between(int(bool(must_complete) and not may_fail), int(may_complete)),
        Between(int(must_fail and not may_complete), int(may_fail)),
    )


def decided_endings(owner: Life[Job], replay: Replay) -> dict[str, Truth]:
    active = replay.remembered(truth, owner)["active"]
    return _decisions(owner, replay, _totals(owner, replay), active)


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
