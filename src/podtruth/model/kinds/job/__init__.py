"""What a Job's status should say. `succeeded` and `failed` are totals that outlive their pods."""

from podtruth.history.objects import Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER
from podtruth.model.controller import Canary, ControllerModel, Goal, Hold, OwedStep, Retries
from podtruth.model.counting import (
    UNDEFINED,
    exactly,
)
from podtruth.model.fields import Condition, Flag, Time, counts
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.kinds.job import fates
from podtruth.model.kinds.job.record import COMPLETED, FAILED, STARTED, Job, keep
from podtruth.model.kinds.job.status import (
    BATCH_SECONDS,
    DECISIONS,
    SUSPENDED,
    SWAPPED,
    decided_endings,
    truth,
)
from podtruth.model.lag import Cause, Grace, always
from podtruth.model.pods import creating

_EMPTY = {"parallelism": 0, "completions": 0}
# DefaultJobPodFailureBackOff and MaxJobPodFailureBackOff, in the same file.
FIRST_BACKOFF, MAX_BACKOFF = 10.0, 600.0
# It times a back-off from a timestamp with whole seconds, and then batches its work.
BACKOFF_ROUNDING = 2.0
# After a sync that failed: DefaultJobApiBackOff and MaxJobApiBackOff, in job_controller.go.
FIRST_API_BACKOFF, MAX_API_BACKOFF = 1.0, 60.0
# Older releases had one back-off for failed pods and failed syncs, up to MaxJobBackOff.
OLD_MAX_BACKOFF = 360.0


def _graces(replay: Replay) -> list[Grace]:
    """Where it counts ready pods, the controller gathers pod changes before it looks."""
    return [always(Cause.BATCHING, BATCH_SECONDS)] if replay.has("JobReadyPods") else []


def _retries(replay: Replay) -> Retries:
    if replay.version >= (1, 28):
        return Retries(FIRST_API_BACKOFF, MAX_API_BACKOFF)
    return Retries(FIRST_BACKOFF, OLD_MAX_BACKOFF)


def backoff(failures: int) -> float:
    """How long the controller waits before it replaces the last of so many failed pods."""
    return min(FIRST_BACKOFF * 2.0 ** min(failures - 1, 10), MAX_BACKOFF) if failures else 0


def _owes(owner: Life[Job], pods: list[Pod], replay: Replay, t: float) -> OwedStep | None:
    job = owner.as_of(t)
    if job.foreign or job.ending:
        return None
    now = {name: true.steps.at(t) for name, true in replay.remembered(truth, owner).items()}
    if now["succeeded"] == UNDEFINED:
        return None
    if any(way.steps.at(t).high for way in replay.remembered(decided_endings, owner).values()):
        return None
    have, allowed = now["active"].low, 0 if job.suspended else job.replicas
    if have > allowed:
        return OwedStep(f"go from {have} to {allowed} pods")
    ended = now["succeeded"].high + now.get(FAILED, exactly(0)).high
    left = allowed * (not ended) if job.completions is None else job.completions - ended
    stopping = sum(pod.deleting and not pod.terminal for pod in pods) if job.waits_for_stop else 0
    if have >= (wanted := min(allowed, left) - stopping):
        return None
    failed = [moment for moment in fates.failure_times(owner, replay) if moment <= t]
    pause = backoff(max(len(failed), now["failed"].high))
    if (reset := _last_success(owner, replay, t)) > replay.start:
        since = replay.lag(owner).oldest_view(reset)
        # A pod that was deleted may be timed from its end.
        last_moments = (
            min(pod.gone, t) if pod.deleted <= span.start else span.start
            for pod, span in fates.failed_pods(owner, replay)
            if span.start <= t
        )
        pause = backoff(sum(moment >= since for moment in last_moments))
    if job.failure_policy and not replay.saw_creation(owner):
        pause = MAX_BACKOFF  # nothing tells of the failures that it ignored
    changed = max([replay.start, *(m for pod in pods if (m := _ended(pod, replay)) <= t), *failed])
    due = changed + pause + BACKOFF_ROUNDING if pause else changed
    return OwedStep(f"go from {have} to {wanted} pods", True, due)


def _last_success(owner: Life[Job], replay: Replay, t: float) -> float:
    """A success ends the back-off, except for a Job that has one for each index.

    Before 1.27 the back-off was that of the work queue, which failed syncs also add to.
    """
    if owner.first.index_limit is not None or replay.version < (1, 27):
        return -FOREVER
    won = fates.successes(owner, replay).values()
    return max((span.sure for span in won if span.sure <= t), default=-FOREVER)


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


KIND = KindModel(
    ResourceModel(group="batch", record=Job, keep=keep),
    StatusModel(
        fields=counts(f"active ready terminating succeeded failed {COMPLETED} {FAILED}")
        | dict.fromkeys((*DECISIONS, *DECISIONS.values(), SUSPENDED), Condition())
        | {SWAPPED: Flag(), STARTED: Time()},
        about="Owned pods. The totals outlive them, and one that is deleted and exits with 0 "
        "before it is counted may count in either. "
        "One that is removed once a success policy is met need not count. "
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
