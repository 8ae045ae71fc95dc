from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.refusals import failing, retry_pending
from podtruth.check.known.causes.timers import (
    behind_a_namesake,
    behind_a_timer,
    fires_early,
    missed,
    passed_on,
    set_before_we_looked,
    set_late,
    waits,
)
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.lag import TIMER_ROUNDING


def _of_a_set(case: Case, owner: Life[ReplicaSet]) -> Iterator[Excuse]:
    all_ready = owner.state.map(lambda s: bool(s and s.reported("readyReplicas") == s.replicas > 0))
    pending = case.replay.remembered(waits, owner)
    rechecks = [t for t, _, _ in owner.versions() if all_ready.at(t)]
    unseen = set_before_we_looked(owner, case.replay)
    set_at = sorted([*(wait.began for wait in pending), *rechecks, *unseen])
    for wait in pending:
        # While it is still being refused, that is `availability-timer-skipped`.
        over = all(r.end < wait.earliest for r in case.replay.remembered(failing, owner))
        behind = behind_a_timer(wait, set_at) or behind_a_namesake(case, owner, wait)
        early = fires_early(wait, TIMER_ROUNDING)
        if behind or early or (over and retry_pending(owner, case.replay, wait.began)):
            timer = (
                wait.latest + wait.seconds + TIMER_ROUNDING
                if all_ready.at(wait.latest)
                else FOREVER
            )
            yield missed(case, owner, wait, timer)
        elif set_late(case, owner, wait):
            yield missed(case, owner, wait, wait.latest + wait.seconds + TIMER_ROUNDING)


BUG = Bug(
    title="A ReplicaSet drops a pod's minReadySeconds timer while another is pending",
    harm="A rollout can stall on a pod that is in fact available.",
    cause="A work queue keeps one timer a key, so a pod that turns Ready second loses its own. "
    "A ReplicaSet whose pods are all Ready looks again after minReadySeconds. Any other "
    "never does.",
    function=Function("syncReplicaSet", "pkg/controller/replicaset/replica_set.go"),
    status="reported",
    url=issue(108266),
    fixed=("1.34.0",),
    workaround="Change any annotation of one of its pods, which wakes the controller.",
    symptoms=(
        *wrong("ReplicaSet ReplicationController", low="availableReplicas"),
        *wrong("Deployment", low="availableReplicas Available", high="unavailableReplicas"),
        Symptom("progress", "Deployment"),
    ),
    excuses=passed_on(_of_a_set),
    circumstance="timer-dropped",
)
