from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.check.rules.misleading import replaced_but_running
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    return (Excuse(s.start, s.end, about=s.name) for s in replaced_but_running(owner, case.replay))


BUG = Bug(
    title="A rollout runs more pods than maxSurge allows while the old ones stop",
    harm="A rollout can use more quota, nodes or connections than replicas and maxSurge suggest.",
    cause="maxSurge bounds the pods that are wanted. One that is being deleted is replaced at "
    "once.",
    function=Function("reconcileNewReplicaSet", "pkg/controller/deployment/rolling.go"),
    status="by-design",
    url="https://kubernetes.io/docs/concepts/workloads/controllers/deployment/"
    "#updating-a-deployment",
    related=(issue(95498), issue(107920)),
    workaround="Leave room for twice the pods, or use the strategy Recreate.",
    symptoms=wrong("Deployment", high="maxSurge", rules="misleading"),
    excuses=excuses,
)
