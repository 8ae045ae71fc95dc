from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.graces.disruptions import struck
from podtruth.check.known.causes.frozen import DAEMONSET_SYMPTOMS, STATEFULSET_SYMPTOMS
from podtruth.check.known.causes.refusals import failing
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.causes.wakes import CACHE_SKEW, next_wake
from podtruth.check.known.entry import Bug, Excuse, Function, issue, source, wrong
from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.obstacles.retries import retry_delay

_COUNTS = "replicas readyReplicas availableReplicas"


def excuses(case: Case, owner: Life[Workload]) -> Iterator[Excuse]:
    """A Deployment repeats what its ReplicaSets say."""
    replay = case.replay
    failures = [f for f in struck(case.replay, owner) if f.outage or f.sort in ("refuse", "lose")]
    for maker in (owner, *replay.dependents(owner, ReplicaSet)) if failures else ():
        for refusal in replay.remembered(failing, maker):
            for fault in (f for f in failures if refusal.start <= f.since <= refusal.end):
                retry = fault.t + retry_delay(maker, replay, refusal.began, fault.t)
                # We may hear of the change that led to the write only after the write itself.
                end = min(next_wake(case, maker, fault.t + CACHE_SKEW), retry)
                yield from standstill(case, owner, fault.since - CACHE_SKEW, end)


BUG = Bug(
    title="While pods are refused, one failed write leaves status stale for up to 17 minutes",
    harm="Monitoring and rollouts go by old counts for minutes, just when pods are missing.",
    cause="A sync in which a write fails is retried through the work queue's rate limiter. That "
    "has one back-off a workload, and refused creates have already made it long. The ReplicaSet "
    "and StatefulSet controllers retry in the same way.",
    function=Function("processNextWorkItem", "pkg/controller/daemon/daemon_controller.go"),
    status="unreported",
    related=(issue(98656), source("daemon/daemon_controller.go")),
    race=True,  # it depends on how long the back-off has grown
    workaround="Change any annotation of the ReplicaSet or other workload, which wakes it.",
    symptoms=(
        *DAEMONSET_SYMPTOMS,
        *STATEFULSET_SYMPTOMS,
        *wrong(
            "ReplicaSet ReplicationController",
            either=f"{_COUNTS} fullyLabeledReplicas ReplicaFailure",
            low="observedGeneration",
        ),
        *wrong("Deployment", either=f"{_COUNTS} updatedReplicas unavailableReplicas"),
    ),
    excuses=excuses,
)
