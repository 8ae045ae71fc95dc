from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.revisions import advanced_early, completed_early, wanted_at
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    def by_this_bug(write: StatefulSet, t: float) -> bool:
        return not write.reported("replicas") and 0 in wanted_at(case, owner, t)

    yield from advanced_early(case, owner, by_this_bug)
    yield from completed_early(case, owner, by_this_bug)


BUG = Bug(
    title="Scaling a StatefulSet to zero completes its partitioned update",
    harm="After the next scale-up, the pods below the partition run the new template too.",
    cause="With no pods, every pod is up to date, so the update is called complete.",
    function=Function("completeRollingUpdate", "pkg/controller/statefulset/stateful_set_utils.go"),
    status="reported",
    url=issue(121534),
    workaround="Put the old template back before you scale to zero.",
    symptoms=(
        *wrong("StatefulSet", either="currentRevision", rules="stale invented"),
        Symptom("order", "StatefulSet", "partition"),
        Symptom("claim", "StatefulSet", "a pod on the new template"),
    ),
    excuses=excuses,
    circumstance="revision-advanced-at-zero",
)
