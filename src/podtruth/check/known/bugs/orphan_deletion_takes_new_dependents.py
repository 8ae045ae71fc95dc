from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.check.rules.cascade import lost_in_a_race
from podtruth.history.objects import Object, Workload
from podtruth.history.replay import Life
from podtruth.model.kinds import WITH_PODS


def excuses(case: Case, owner: Life[Workload]) -> Iterator[Excuse]:
    for dependent in case.replay.dependents(owner, Object):
        if lost_in_a_race(case, owner, dependent):
            yield Excuse(dependent.deleted, dependent.deleted)


BUG = Bug(
    title="Orphaning a workload that was just created deletes its pods",
    harm="Pods that the user asked to keep are deleted.",
    cause="The collector orphans the dependents that it has heard of, and later collects the "
    "others.",
    function=Function(
        "attemptToOrphanWorker", "pkg/controller/garbagecollector/garbagecollector.go"
    ),
    status="reported",
    url=issue(131284),
    race=True,
    workaround="Wait a few seconds between creating a workload and orphaning its pods.",
    symptoms=tuple(Symptom("cascade", kind, "orphan") for kind in WITH_PODS),
    excuses=excuses,
)
