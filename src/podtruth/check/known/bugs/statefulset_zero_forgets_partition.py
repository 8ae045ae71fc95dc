"""With no pods, every pod is up to date, so the update is called complete."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.revisions import completed_early
from podtruth.check.known.entry import Bug, Excuse, Symptom, issue
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    return completed_early(case, owner, lambda s: not s.reported("replicas"))


BUG = Bug(
    title="Scaling a StatefulSet to zero completes its partitioned update",
    status="reported",
    url=issue(121534),
    workaround="Put the old template back before you scale to zero.",
    symptoms=(
        Symptom("order", "StatefulSet", "partition"),
        Symptom("claim", "StatefulSet", "a pod on the new template"),
    ),
    excuses=excuses,
    circumstance="revision-advanced-at-zero",
)
