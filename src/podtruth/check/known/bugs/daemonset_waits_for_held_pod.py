from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.leftovers import in_the_way
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, wrong
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import stretches
from podtruth.model.kinds.daemonset import DaemonSet


def _held(pod: Pod) -> bool:
    return pod.terminal and pod.deleting


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    yield from (excuse._replace(field="") for excuse in in_the_way(case, owner, _held))
    for life in case.pods(owner):
        for a, b in stretches(life.state.map(lambda pod: pod and _held(pod))):
            for field in ("currentNumberScheduled", "updatedNumberScheduled", "numberMisscheduled"):
                yield Excuse(a, b, about=life.last.node, field=field)


BUG = Bug(
    title="A DaemonSet counts a failed pod that a finalizer holds, and does not replace it",
    harm="The node is left without its daemon for as long as the finalizer stays.",
    cause="A deleted pod stands for its node until it is gone, even once it has finished.",
    function=Function("getNodesToDaemonPods", "pkg/controller/daemon/daemon_controller.go"),
    status="reported",
    url=issue(118587),
    fixed=("1.28.0", "1.27.4", "1.26.7"),
    workaround="Remove the finalizer from the pod.",
    symptoms=(
        Symptom("progress", "DaemonSet"),
        *wrong(
            "DaemonSet",
            high="currentNumberScheduled updatedNumberScheduled numberMisscheduled",
            rules="stale invented",
        ),
    ),
    excuses=excuses,
    circumstance="failed-pod-held",
)
