"""`finalizer`: the Job controller left its finalizer on a pod that it had no more use for.

The finalizer keeps a pod until it has been counted, and such a pod cannot be removed. While the pod
has a Job, a finding is about that Job. Once it has none, it is about the pod.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import JOB_TRACKING, Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine, stretches
from podtruth.model.kinds.job.record import Job
from podtruth.model.obstacles import obstacles


def check(case: Case, life: Life[Any]) -> Iterator[Finding]:
    if isinstance(life.first, Pod):
        if JOB_TRACKING in life.first.finalizers and "Job" not in case.replay.unreadable:
            job = job_of(case, life)
            text = "the Job controller left its finalizer on it, although it had no Job"
            yield from _kept(case, life, job, abandoned(life, job), text)
    elif not life.first.foreign:
        for pod in case.pods(life):
            if JOB_TRACKING in pod.first.finalizers:
                text = f"its controller left its finalizer on {pod.name}"
                yield from _kept(case, life, life, _done_with(case, life, pod), text, pod.name)


def job_of(case: Case, pod: Life[Pod]) -> Life[Job] | None:
    """None if the pod's Job had gone before the history began."""
    job: Life[Any] | None = case.replay.lives.get(pod.first.controller or "")
    return job if job and isinstance(job.first, Job) else None


def abandoned(life: Life[Pod], job: Life[Job] | None) -> Steps[bool]:
    """While it has the finalizer, and is an orphan or is being deleted after its Job."""

    def holds(pod: Pod | None, owner: Job | None) -> bool:
        if pod is None or JOB_TRACKING not in pod.finalizers:
            return False
        parent = next((ref for ref in pod.owners if ref.controller), None)
        if parent is None:
            return True
        is_first = parent.key == "Job" and parent.uid == life.first.controller
        return is_first and owner is None and pod.deleting

    return combine(holds, life.state, job.state if job else Steps.constant(None))


def _done_with(case: Case, owner: Life[Job], life: Life[Pod]) -> Steps[bool]:
    # With a limit for each index, a failed pod holds its index's count until the next one takes it.
    retried = -FOREVER
    if owner.first.index_limit is not None and life.last.phase != "Succeeded":
        births = case.replay.remembered(_births_by_index, owner)[life.first.index]
        retried = min((t for t in births if t > life.born), default=FOREVER)

    def holds(pod: Pod | None, job: Job | None, may_go: bool) -> bool:
        if not (pod and job and pod.controller == job.uid and JOB_TRACKING in pod.finalizers):
            return False
        if job.ending or job.deleting or pod.phase == "Succeeded":
            return True
        return may_go and (pod.terminal or (pod.deleting and not job.waits_for_stop))

    may_go = Steps.constant(retried == -FOREVER)
    if abs(retried) < FOREVER:
        may_go = Steps([-FOREVER, retried], [False, True])
    return combine(holds, life.state, owner.state, may_go)


def _births_by_index(owner: Life[Job], replay: Replay) -> dict[int | None, list[float]]:
    births = defaultdict(list)
    for pod in replay.dependents(owner, Pod):
        births[pod.first.index].append(pod.born)
    return births


def _kept(
    case: Case,
    subject: Life[Any],
    job: Life[Job] | None,
    owed: Steps[bool],
    text: str,
    pod: str = "",
) -> Iterator[Finding]:
    replay = case.replay
    for since, until in stretches(owed):
        start, end = max(since, replay.start), min(until, replay.end)
        if end <= case.lag(subject).bare.step_due(start):
            continue
        for one in replay.remembered(obstacles, job) if job else ():
            if not one.creates and one.start < end:
                start = max(start, one.end)
        if end > (lag := case.lag(job or subject)).step_due(start):
            excess, facts = lag.step_excess(start, end), lasting(replay, subject, start, end)
            yield about(subject, "finalizer", text, pod=pod, excess=excess, **facts)


_PROMISE = "The Job controller should remove its finalizer from a pod that it is done with."
RULE = Rule(check, Sort.STALL, _PROMISE, about=(Job, Pod))
