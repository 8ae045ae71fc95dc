"""Bugs in the Job controller."""

from typing import cast

from podtruth.history.objects import JOB_TRACKING, Job, Workload
from podtruth.history.records import CONTROLLER_MANAGER, Action
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.known.circumstances.caps import Caps
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.truth import job


def backing_off(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """While a replacement waits out its back-off, `active` is computed as 0.

    Newer API servers refuse that status, since it has more ready pods than active ones, and then
    the whole status stands still.
    """
    replay = case.replay
    failures = [t for t in job.failure_times(cast(Life[Job], owner), replay) if t <= finding.at + 1]
    if not failures or finding.start > failures[-1] + (wait := job.backoff(len(failures))):
        return None
    seconds = wait + job.BATCH_SECONDS + 1
    if finding.field == "active" and finding.reported == 0:
        specs = owner.state.during(finding.start, finding.at)
        return Caps(max((spec.replicas for spec in specs if spec), default=0), seconds)
    pods = case.pods(owner)
    # A pod that is Ready by the next sync is what has the status refused.
    soon = (
        pod for life in pods for pod in life.state.during(finding.at, finding.at + replay.budget)
    )
    if not any(pod and pod.ready for pod in soon):
        return None
    unreported = failures[-1] - job.BATCH_SECONDS - 1  # the last batch never got its write
    changed = sum(any(unreported < t <= finding.at for t in life.state.times) for life in pods)
    return Caps(changed, seconds)


def finished_pod_removed(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """Without finalizers the totals are counted afresh from the pods that still exist."""
    phase = "Succeeded" if finding.field == "succeeded" else "Failed"
    removed = sum(
        pod.last.phase == phase
        and pod.gone <= finding.at + case.replay.budget  # before the sync that would count it
        and JOB_TRACKING not in pod.first.finalizers
        for pod in case.pods(owner)
    )
    return Caps(removed, FOREVER) if removed else None


def suspended_with_nothing_to_do(_: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """The API server refuses a completion with no start time, which a suspended Job lacks."""
    spec = owner.state.at(finding.at)
    stuck = isinstance(spec, Job) and spec.suspended and spec.completions == 0
    return Caps(1, FOREVER) if stuck else None


def failing_repeatedly(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """The controller forgets its count of retries at every sync, so the wait never grows."""
    failures = job.failure_times(cast(Life[Job], owner), case.replay)
    return Caps(0, FOREVER) if sum(t < finding.start for t in failures) > 1 else None


def deadline_after_a_restart(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """The deadline's timer is set only when the Job starts, and lives in the process."""
    spec = owner.state.at(finding.at)
    restarted = any(
        action.subject == CONTROLLER_MANAGER and owner.born < action.t < finding.start
        for action in case.replay.records(Action)
    )
    timed = isinstance(spec, Job) and spec.deadline is not None
    return Caps(1, FOREVER) if restarted and timed else None


def resumed(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """The API server refuses the new start time of a resumed Job, and so every later status."""
    spec = owner.state.at(finding.at + case.replay.budget)  # when the write was overdue
    if not isinstance(spec, Job) or spec.suspended or not spec.reported("Suspended"):
        return None
    ran_before = owner.state.first(lambda job: job and job.reported("active")) < finding.start
    return Caps(spec.replicas, FOREVER) if ran_before else None
