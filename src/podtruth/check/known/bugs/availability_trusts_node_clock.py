from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.check.rules.misleading import early
from podtruth.history.objects import Workload
from podtruth.history.replay import Life


def excuses(case: Case, owner: Life[Workload]) -> Iterator[Excuse]:
    return (Excuse(span.start, span.end, about=span.name) for span in early(owner, case.replay))


BUG = Bug(
    title="A node whose clock is behind cuts minReadySeconds short",
    harm="A rollout can move on before a new pod has been Ready for minReadySeconds.",
    cause="minReadySeconds is counted from a timestamp that the pod's node wrote.",
    function=Function("IsPodAvailable", "pkg/api/v1/pod/util.go"),
    status="by-design",
    url=issue(29229),  # where a maintainer says that a cluster must keep its clocks close
    workaround="Keep the nodes' clocks in step, or put the wait into the readiness probe.",
    symptoms=(
        *wrong(
            "Deployment ReplicaSet ReplicationController StatefulSet",
            high="availableReplicas",
            rules="misleading",
        ),
        *wrong("DaemonSet", high="numberAvailable", rules="misleading"),
    ),
    excuses=excuses,
)
