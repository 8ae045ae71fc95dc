from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.check.rules.misleading import stopping_but_ready
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    return (Excuse(s.start, s.end, about=s.name) for s in stopping_but_ready(owner, case.replay))


BUG = Bug(
    title="A StatefulSet counts a pod that is being deleted as ready, which a Deployment does not",
    harm="Whatever waits on readyReplicas can go ahead while a member is shutting down.",
    cause="readyReplicas is defined as the pods with a Ready condition, whether or not they are "
    "deleted.",
    function=Function("computeReplicaStatus", "pkg/controller/statefulset/stateful_set_control.go"),
    status="by-design",
    url="https://kubernetes.io/docs/reference/kubernetes-api/workload-resources/stateful-set-v1/"
    "#StatefulSetStatus",
    related=(issue(86209),),
    workaround="Count the Ready pods that have no deletionTimestamp.",
    symptoms=wrong("StatefulSet", high="readyReplicas", rules="misleading"),
    excuses=excuses,
)
