from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.revisions import advanced_early, all_ready, wanted_at
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    def by_this_bug(write: StatefulSet, t: float) -> bool:
        return all_ready(write) and write.reported("replicas") not in wanted_at(case, owner, t)

    return advanced_early(case, owner, by_this_bug)


BUG = Bug(
    title="A StatefulSet calls an update complete while it lacks some of its pods",
    harm="A pipeline takes an update for finished while pods are missing.",
    cause="The test for a complete update compares the counts with each other, and not with the "
    "spec.",
    function=Function("completeRollingUpdate", "pkg/controller/statefulset/stateful_set_utils.go"),
    status="reported",
    url=pull(120731),
    related=(issue(119685),),
    fixed=("1.29.0", "1.28.4", "1.27.8"),
    workaround="Also compare updatedReplicas and readyReplicas with spec.replicas.",
    symptoms=wrong("StatefulSet", either="currentRevision", rules="stale invented"),
    excuses=excuses,
)
