"""What a Job's status should say. `succeeded` and `failed` are totals that outlive their pods."""

from collections.abc import Iterator
from typing import NamedTuple

from podtruth.history.objects import JOB_TRACKING, Job, Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.truth.counting import Between, Span, Truth, count, hull, undefined_while
from podtruth.truth.pods import owned, owns, terminating, tracks

BATCH_SECONDS = 1.0
FIRST_BACKOFF, MAX_BACKOFF = 10.0, 600.0


class _Fate(NamedTuple):
    """From when a pod may, and from when it must, be counted."""

    may: float = FOREVER
    must: float = FOREVER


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
        "succeeded": count(_successes(owner, replay), "{} pod{s} had succeeded"),
        "failed": count(_failures(owner, replay), "{} pod{s} had failed"),
    }
    if not replay.saw_creation(owner):
        for field, total in totals.items():  # pods that went before we looked are in it too
            unseen = Steps.constant(owner.first.reported(field))
            total.steps = combine(
                lambda n, more: Between(n.low, n.high + more), total.steps, unseen
            )

    restarted = count((Span(a, FOREVER, p.name) for a, _, p in pieces if p.restarts), "")
    tracked = any(JOB_TRACKING in pod.finalizers for _, _, pod in pieces)
    endings = combine(
        lambda job, *counts: _endings(job or owner.first, *counts, tracked=tracked),
        owner.state,
        *(t.steps for t in (*totals.values(), truths["active"], stopping, restarted)),
        _overdue(owner, replay),
    )
    totals["Complete"] = Truth(
        endings.map(lambda both: both[0]),
        ("pods had yet to succeed", "every pod that it needed had succeeded"),
    )
    totals["Failed"] = Truth(
        endings.map(lambda both: both[1]),
        ("it was within its deadline and its limit", "it was past its deadline or its limit"),
    )
    truths |= totals
    _freeze_once_finished(owner, replay, truths)
    # A Job that is being deleted lets go of its pods without counting them.
    undefined_while(owner.state.map(lambda job: bool(job and job.deleting)), totals.values())
    return truths


def allowance(owner: Life[Job], replay: Replay, start: float, end: float) -> float:
    """The controller batches pod changes. Until 1.27 it also backed off before noting a failure."""
    seconds = BATCH_SECONDS if replay.version >= (1, 23) else 0
    pods = replay.dependents(owner, Pod) if replay.version < (1, 27) else []
    times = (pod.state.first(lambda p: p and p.phase == "Failed") for pod in pods)
    failures = sorted(t for t in times if t <= end)
    if len(failures) > 1 and failures[-1] >= start - BATCH_SECONDS:
        seconds += backoff(len(failures) - 1)
    return seconds


def backoff(failures: int) -> float:
    """How long the controller waits before it replaces the last of so many failed pods."""
    return min(FIRST_BACKOFF * 2.0 ** min(failures - 1, 10), MAX_BACKOFF) if failures else 0


def failure_times(owner: Life[Job], replay: Replay) -> list[float]:
    return sorted(span.start for span in _failures(owner, replay) if span.start < FOREVER)


def _fates(job: Job, pod: Life[Pod], may_have_won: float = FOREVER) -> tuple[_Fate, _Fate]:
    """As a success, and as a failure. A Job that has met its success policy counts no more."""
    ended = pod.state.first(lambda p: p and not p.active)
    version = pod.state.at(ended) if ended < FOREVER else None
    if version is None or not owns(job, version):
        return _Fate(), _Fate()
    succeeded = pod.state.first(lambda p: p and p.phase == "Succeeded")
    failed = pod.state.first(lambda p: p and p.phase == "Failed")
    was_tracked = JOB_TRACKING in pod.first.finalizers
    if was_tracked and JOB_TRACKING not in version.finalizers:
        return _Fate(), _Fate()  # the controller let go of it, for a suspension or a scale-down
    if not version.deleting:
        return _Fate(succeeded, succeeded), _Fate(failed, FOREVER if job.failure_policy else failed)
    # Deleted while it ran. If it then exits with 0, whichever the controller sees first counts.
    counts_from = failed if job.awaits_failure else ended
    certain = was_tracked and succeeded == FOREVER and not job.failure_policy
    certain = certain and counts_from < may_have_won
    return _Fate(succeeded), _Fate(ended, counts_from if certain else FOREVER)


def _successes(owner: Life[Job], replay: Replay) -> Iterator[Span]:
    job, first = owner.first, dict[object, Span]()
    for pod in replay.dependents(owner, Pod):
        may, must = _fates(job, pod)[0]
        index = pod.first.index
        if job.indexed and (index is None or index >= (owner.last.completions or 0)):
            must = FOREVER
        span = first.get(
            key := index if job.indexed else pod.uid, Span(may, FOREVER, pod.name, must)
        )
        first[key] = Span(min(may, span.start), FOREVER, span.name, min(must, span.sure))
    return iter(first.values())


def _failures(owner: Life[Job], replay: Replay) -> Iterator[Span]:
    successes = _successes(owner, replay) if owner.first.success_policy else ()
    may_have_won = min((span.start for span in successes), default=FOREVER)
    for pod in replay.dependents(owner, Pod):
        may, must = _fates(owner.first, pod, may_have_won)[1]
        yield Span(may, FOREVER, pod.name, must)


def _overdue(owner: Life[Job], replay: Replay) -> Steps[Between]:
    spans = []
    for since, until, job in owner.versions():
        if job.deadline is not None and not job.suspended:
            earliest, latest = replay.local(job.deadline)
            spans.append(Span(max(since, earliest), until, job.name, latest))
    return count(spans, "").steps


def _endings(
    job: Job,
    succeeded: Between,
    failed: Between,
    active: Between,
    stopping: Between,
    restarted: Between,
    overdue: Between,
    *,
    tracked: bool,
) -> tuple[Between, Between]:
    """Complete, and Failed. Newer releases hold either back until no pod is terminating."""
    needed = 1 if job.completions is None else job.completions
    may_complete = succeeded.high >= needed or (job.success_policy and succeeded.high > 0)
    # Without finalizers the limit is held against the controller's retries, which we cannot see.
    limit = job.backoff_limit if tracked and not job.failure_policy else 0
    may_fail = bool(overdue.high or restarted.high or failed.high > limit)
    complete = succeeded.low >= needed and not active.high and not may_fail
    fail = (overdue.low or failed.low > job.backoff_limit) and not may_complete
    settled = not stopping.high
    return (
        Between(int(complete and settled), int(may_complete)),
        Between(int(fail and settled), int(may_fail)),
    )


def _freeze_once_finished(owner: Life[Job], replay: Replay, truths: dict[str, Truth]) -> None:
    """The write that finishes a Job is its last, so its counts must already be right.

    Before 1.31 it does not yet reflect the pods that the same sync deleted, except in `active`.
    """
    finished = owner.state.first(lambda job: job and job.finished)
    if finished == FOREVER:
        return
    if finished <= replay.start:  # what was true at that write is not in the history
        undefined_while(Steps.constant(True), truths.values())
        return
    for field, entry in truths.items():
        exact = field == "active" or (replay.version >= (1, 31) and field.islower())
        last = hull(entry.steps.during(finished - (0 if exact else replay.budget), finished))
        kept = sum(t < finished for t in entry.steps.times)
        entry.steps = Steps(
            [*entry.steps.times[:kept], finished], [*entry.steps.values[:kept], last]
        )
