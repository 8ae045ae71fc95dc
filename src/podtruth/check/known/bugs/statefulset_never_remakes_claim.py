from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.check.rules.statefulset.claim_repair import MISSING, missing_claims
from podtruth.history.replay import Life
from podtruth.history.steps import stretches
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    for _, claim, missing in missing_claims(owner, case.replay):
        yield from (Excuse(a, b, about=claim) for a, b in stretches(missing))


BUG = Bug(
    title="A StatefulSet never makes the deleted claim of a pending pod again",
    harm="The pod stays Pending until someone deletes it.",
    cause="Claims are made only just before their pod is.",
    function=Function("updateStatefulSet", "pkg/controller/statefulset/stateful_set_control.go"),
    status="reported",
    url=issue(113139),
    related=(pull(113270),),
    fixed=("1.27.0",),
    workaround="Delete the pending pod.",
    symptoms=(Symptom("claim-repair", "StatefulSet", MISSING),),
    excuses=excuses,
)
