from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.refusals import failing
from podtruth.check.known.causes.timers import missed, passed_on, waits
from podtruth.check.known.entry import Bug, Excuse, Function, pull, source, wrong
from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.model.obstacles.retries import retry_delay


def _of_a_set(case: Case, owner: Life[Workload]) -> Iterator[Excuse]:
    replay = case.replay
    for refusal in replay.remembered(failing, owner):
        for wait in replay.remembered(waits, owner):
            if refusal.start <= wait.latest and wait.earliest <= refusal.end:
                retry = wait.latest + retry_delay(owner, replay, refusal.began, wait.latest)
                yield missed(case, owner, wait, retry)


BUG = Bug(
    title="A refused pod keeps the others from being counted as available",
    harm="A rollout, or anything else that waits on availableReplicas, is held up by pods that "
    "are in fact available.",
    cause="A sync that fails to create a pod returns before it sets the timer for "
    "minReadySeconds, and its retries come ever more rarely. "
    "The StatefulSet controller has the same gap.",
    function=Function("syncReplicaSet", "pkg/controller/replicaset/replica_set.go"),
    status="unreported",
    related=(pull(132121), source("replicaset/replica_set.go")),
    workaround="Let the refused pod through, or change any annotation of one of the others.",
    symptoms=(
        *wrong("ReplicaSet ReplicationController StatefulSet", low="availableReplicas"),
        *wrong("Deployment", low="availableReplicas Available", high="unavailableReplicas"),
    ),
    excuses=passed_on(_of_a_set),
    circumstance="timer-skipped",
)
