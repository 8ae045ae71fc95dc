from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.refusals import failing
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.check.rules.progress.stalls import RETRY
from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.model.kinds import WITH_PODS


def excuses(case: Case, owner: Life[Workload]) -> Iterator[Excuse]:
    for refusal in case.replay.remembered(failing, owner):
        if refusal.sort == "quota":
            yield Excuse(refusal.start, refusal.end)


BUG = Bug(
    title="A pod that a quota refused is created up to 17 minutes after the quota has room",
    harm="A workload stays short of pods for minutes after its quota was raised.",
    cause="Room in a quota wakes no controller, and each refusal has doubled the pause before "
    "its retry.",
    function=Function("processNextWorkItem", "pkg/controller/replicaset/replica_set.go"),
    status="reported",
    url=issue(98656),
    race=True,  # it depends on where in the pause the room comes
    workaround="Change any annotation of the ReplicaSet or other workload, which wakes it.",
    symptoms=tuple(Symptom("progress", kind, RETRY) for kind in WITH_PODS),
    excuses=excuses,
)
