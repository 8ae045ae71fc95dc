from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.check.rules.statefulset.retention import claims_of
from podtruth.history.replay import Life
from podtruth.history.steps import stretches
from podtruth.model.kinds.statefulset import StatefulSet

# It may add an owner to a claim twice: the set itself, and then a pod that is scaled down
# (updateClaimOwnerRefForSetAndPod in stateful_set_utils.go).
OWNERS_ADDED = 2


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    for _, claim in claims_of(owner, case.replay):
        deleting = owner.state.map(lambda spec: spec and spec.deletes_claims)
        for a, b in stretches(deleting):
            yield Excuse(a, case.lag(owner).due(b), OWNERS_ADDED, claim.name)


BUG = Bug(
    title="A StatefulSet that deletes its claims also takes one that another object controls",
    harm="The StatefulSet changes the owners of a claim that is not its own, and so when that "
    "claim is deleted.",
    cause="The controller adds itself to a claim's owners without looking at who controls the "
    "claim.",
    function=Function(
        "updateClaimOwnerRefForSetAndPod", "pkg/controller/statefulset/stateful_set_utils.go"
    ),
    status="reported",
    url=issue(122400),
    related=(pull(122499), pull(125389), pull(126581)),
    fixed=("1.31.0", "1.30.4", "1.29.8", "1.28.13"),
    workaround="Use the policy Retain where another controller owns the claims.",
    symptoms=(Symptom("retention", "StatefulSet", "controller"),),
    excuses=excuses,
)
