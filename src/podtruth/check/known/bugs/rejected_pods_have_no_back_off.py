from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.check.rules.loop import loops, rejected
from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER


def excuses(case: Case, owner: Life[Workload]) -> Iterator[Excuse]:
    for rounds in loops(case, owner):
        if all(rejected(pod) < FOREVER for pod in rounds):
            yield Excuse(rounds[-1].born, rounds[-1].born)


BUG = Bug(
    title="Pods that a kubelet rejects are replaced without end, and with no back-off",
    harm="Failed pods pile up, and load the API server and etcd.",
    cause="A pod that its kubelet rejects has failed, so it is replaced at once, often on the "
    "same node.",
    function=Function("manageReplicas", "pkg/controller/replicaset/replica_set.go"),
    status="reported",
    url=issue(72593),
    related=(pull(130411),),
    workaround="Scale the workload to zero, and keep it off the nodes that reject its pods.",
    symptoms=tuple(
        Symptom("loop", kind) for kind in ("ReplicaSet", "ReplicationController", "StatefulSet")
    ),
    excuses=excuses,
)
