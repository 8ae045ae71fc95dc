"""`claim-repair`: a pending pod's claim was not made again, or a claim's owners not put right."""

from collections import defaultdict
from collections.abc import Iterator
from operator import and_

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.progress.overdue import overdue
from podtruth.check.rules.statefulset.retention import claims_of, misowned
from podtruth.check.rules.statefulset.turns import reached
from podtruth.history.objects import PersistentVolumeClaim, Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine, stretches
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.pods import owns

MISSING, OWNERS = "missing", "owners"  # the fields of its findings


def check(case: Case, owner: Life[StatefulSet]) -> Iterator[Finding | Unjudged]:
    def judged(
        pod: str, claim: str, field: str, step: str, owed: Steps[bool]
    ) -> Iterator[Finding | Unjudged]:
        turn = reached(case, owner, pod, itself=field == OWNERS)
        for span in stretches(combine(and_, owed, turn)):
            yield from overdue(
                case,
                owner,
                "claim-repair",
                step,
                span,
                behind_creates=True,
                field=field,
                pod=pod,
                involves=(claim,),
            )

    for pod, name, missing in missing_claims(owner, case.replay):
        step = f"make the claim {name} again, for which {pod} was waiting"
        yield from judged(pod, name, MISSING, step, missing)
    if owner.first.deletes_claims is None:
        return
    for pod, claim in claims_of(owner, case.replay):
        for a, b in stretches(misowned(case, owner, claim, pod)):
            # Where the policy or the pods changed, and not the claim, it is for `retention`.
            if a > case.replay.start and a in claim.state.times:
                step = f"put right the owners of the claim {claim.name}"
                owed = Steps([-FOREVER, a, b], [False, True, False])
                yield from judged(pod, claim.name, OWNERS, step, owed)


def missing_claims(
    owner: Life[StatefulSet], replay: Replay
) -> Iterator[tuple[str, str, Steps[bool]]]:
    """Each pod that was pending without a claim: its name, the claim's, and when."""
    recorded = replay.header.passive or replay.of_kind(PersistentVolumeClaim)
    if not (owner.first.claims and recorded) or "PersistentVolumeClaim" in replay.unreadable:
        return
    claims = defaultdict(list)
    for _, claim in claims_of(owner, replay):
        claims[claim.name].append(claim.state)

    def lacks(pod: Pod | None, *versions: PersistentVolumeClaim | None) -> bool:
        pending = pod and pod.phase == "Pending" and pod.active and owns(owner.first, pod)
        return bool(pending and not any(versions))

    for life in replay.dependents(owner, Pod):
        for template in sorted(set(owner.first.claims) & set(life.first.claimed or ())):
            name = f"{template}-{life.name}"
            missing = combine(lacks, life.state, *claims[name])
            if any(missing.values):
                yield life.name, name, missing


RULE = Rule(check, Sort.STALL, "A StatefulSet should put its claims right.", about=StatefulSet)
