from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.revisions import advanced_early, all_ready, wanted_at
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    def by_this_bug(write: StatefulSet, t: float) -> bool:
        pods = write.reported("replicas")
        waiting = write.reported("availableReplicas") < pods
        return waiting and all_ready(write) and pods in wanted_at(case, owner, t)

    return advanced_early(case, owner, by_this_bug)


BUG = Bug(
    title="A StatefulSet calls an update complete before its last pod is available",
    harm="A pipeline moves on before the last pod has been Ready for minReadySeconds.",
    cause="The test for a complete update counts the Ready pods, and not the available ones.",
    function=Function("completeRollingUpdate", "pkg/controller/statefulset/stateful_set_utils.go"),
    status="reported",
    url=issue(136831),
    related=(pull(139307),),
    gates={"StatefulSetMinReadySeconds": True},
    workaround="Also wait until availableReplicas equals spec.replicas.",
    symptoms=wrong("StatefulSet", either="currentRevision", rules="stale invented"),
    excuses=excuses,
)
