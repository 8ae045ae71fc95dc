from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.wakes import asleep_until, next_wake
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, source
from podtruth.check.rules.sets import revision_history
from podtruth.check.rules.statefulset import claim_repair
from podtruth.check.rules.statefulset.retention import claims_of
from podtruth.history.objects import ControllerRevision
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    replay = case.replay

    def missed(t: float, rule: str, field: str) -> Iterator[Excuse]:
        if replay.start < t < FOREVER:
            yield Excuse(t, asleep_until(case, owner, t), field=field, rule=rule)

    if not replay.saw_creation(owner):  # one may have gone just before we looked
        unseen = Excuse(replay.start, next_wake(case, owner, replay.start))
        yield unseen._replace(rule="revision-history", field=revision_history.MISSING)
        yield unseen._replace(rule="claim-repair", field=claim_repair.MISSING)
    for revision in replay.dependents(owner, ControllerRevision):
        yield from missed(revision.gone, "revision-history", revision_history.MISSING)
    for _, claim in claims_of(owner, replay):
        yield from missed(claim.gone, "claim-repair", claim_repair.MISSING)
        for t in claim.state.map(lambda it: it and it.owners).times:
            yield from missed(t, "claim-repair", claim_repair.OWNERS)


BUG = Bug(
    title="A StatefulSet does not notice that a claim or a revision was deleted or changed",
    harm="Until something else brings a sync, a pending pod waits for a claim that is not made "
    "again, or the status names a revision that has gone.",
    cause="The controller has handlers for sets and pods, and none for claims or revisions.",
    function=Function("NewStatefulSetController", "pkg/controller/statefulset/stateful_set.go"),
    status="unreported",
    related=(issue(74374), source("statefulset/stateful_set.go")),
    workaround="Change any annotation of the StatefulSet, which wakes the controller.",
    symptoms=(
        Symptom("revision-history", "StatefulSet", revision_history.MISSING),
        Symptom("claim-repair", "StatefulSet", claim_repair.MISSING),
        Symptom("claim-repair", "StatefulSet", claim_repair.OWNERS),
    ),
    excuses=excuses,
)
