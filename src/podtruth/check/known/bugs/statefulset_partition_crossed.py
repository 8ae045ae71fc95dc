from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.revisions import all_ready, completed_early
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    def by_this_bug(write: StatefulSet, _: float) -> bool:
        return all_ready(write) and write.reported("replicas") < write.replicas

    return completed_early(case, owner, by_this_bug)


BUG = Bug(
    title="A pod below the partition comes back on the new revision",
    harm="A pod that the partition was to hold back runs the new template.",
    cause="The update is called complete in a write that leaves out a pod which is being replaced.",
    function=Function("completeRollingUpdate", "pkg/controller/statefulset/stateful_set_utils.go"),
    status="reported",
    url=issue(119685),
    # It needs a status that omits the pod. The report's came with 120732, but one is also written
    # after a failed create ever since the fix for 112010.
    introduced=("1.25.0", "1.24.10", "1.23.16"),
    fixed=("1.29.0", "1.28.4", "1.27.8"),
    workaround="Hold an update back with the strategy OnDelete, in place of a partition.",
    symptoms=(Symptom("order", "StatefulSet", "partition"),),
    excuses=excuses,
    circumstance="revision-advanced-while-short",
)
