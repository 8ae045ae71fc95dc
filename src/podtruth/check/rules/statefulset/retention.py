"""`retention`: a StatefulSet's claims are not owned, or not deleted, as its policy says."""

from collections import defaultdict
from collections.abc import Container, Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Object, PersistentVolumeClaim, Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import Steps, combine
from podtruth.model.counting import Between
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.pods import surely_available

_Claim = Life[PersistentVolumeClaim]


def check(case: Case, owner: Life[StatefulSet]) -> Iterator[Finding]:
    by_name = defaultdict(list)
    for pod in case.pods(owner):
        by_name[pod.name].append(pod)
    for name, claim in claims_of(owner, case.replay):
        pods = by_name[name]
        yield from _taken(case, owner, claim, pods)
        if owner.first.deletes_claims is not None:
            yield from _against_policy(case, owner, claim, name)
            yield from _left_behind(case, owner, claim, pods)


def claims_of(owner: Life[StatefulSet], replay: Replay) -> Iterator[tuple[str, _Claim]]:
    """Each with the name of its pod."""
    spec, beside = owner.first, replay.beside(owner, PersistentVolumeClaim)
    if not beside:
        return
    by_stem = replay.remembered(_by_stem, beside[0])  # so that a namespace's sets share it
    for template in spec.claims:
        for claim in by_stem.get(f"{template}-{spec.name}", ()):
            if spec.ordinal(pod := claim.name.removeprefix(f"{template}-")) is not None:
                yield pod, claim


def _by_stem(one: _Claim, replay: Replay) -> dict[str, list[_Claim]]:
    """The claims of its namespace, by their names less the ordinal."""
    found = defaultdict(list)
    for claim in replay.beside(one, PersistentVolumeClaim):
        found[claim.name.rpartition("-")[0]].append(claim)
    return found


def _refers(claim: Object | None, uids: Container[str]) -> bool:
    return bool(claim and any(reference.uid in uids for reference in claim.owners))


def _taken(
    case: Case, owner: Life[StatefulSet], claim: _Claim, pods: list[Life[Pod]]
) -> Iterator[Finding]:
    """A claim that another object controls is left alone."""
    ours = {owner.uid, *(pod.uid for pod in pods)}
    for t, _, version in claim.versions():
        before = claim.state.before(t)
        if not before or _refers(before, ours) or not _refers(version, ours):
            continue
        if (other := before.parent) and other.controller and other in version.owners:
            text = f"it became an owner of the claim {claim.name}, which {other.name} controls"
            yield about(
                owner,
                "retention",
                text,
                field="controller",
                involves=(claim.name,),
                pod=claim.name,
                start=t,
            )


def misowned(case: Case, owner: Life[StatefulSet], claim: _Claim, name: str) -> Steps[bool]:
    """While every pod is available, the set owns its claims if and only if it deletes them."""

    def wrong(spec: StatefulSet | None, it: Object | None) -> bool:
        if not (spec and it and spec.wants(name)) or spec.deleting or it.deleting:
            return False
        others = any(reference.uid != owner.uid for reference in it.owners)
        deletes = "whenDeleted" in (spec.deletes_claims or ())
        return not others and deletes != bool(it.owners)

    def owed(spec: StatefulSet | None, is_wrong: bool, available: Between) -> bool:
        return bool(spec and is_wrong and available.low >= spec.replicas)

    wrongly = combine(wrong, owner.state, claim.state)
    if not any(wrongly.values):  # as for nearly every claim. The count has a step for each pod.
        return wrongly
    counted = case.fields(owner)["availableReplicas"].truth.steps
    return combine(owed, owner.state, wrongly, counted)


def _against_policy(
    case: Case, owner: Life[StatefulSet], claim: _Claim, name: str
) -> Iterator[Finding]:
    replay = case.replay
    for a, b, holds in misowned(case, owner, claim, name).pieces(end=replay.end):
        # Somebody else's change to the claim is for `claim-repair`.
        if not holds or a <= replay.start or a in claim.state.times:
            continue
        if (excess := case.lag(owner).excess(a + owner.as_of(a).min_ready, b)) > 0:
            state = "owned by it" if claim.as_of(a).owners else "not owned by it"
            text = f"against its policy whenDeleted, the claim {claim.name} was {state}"
            yield about(
                owner,
                "retention",
                text,
                field="whenDeleted",
                involves=(claim.name,),
                excess=excess,
                **lasting(replay, owner, a, b),
            )


def _left_behind(
    case: Case, owner: Life[StatefulSet], claim: _Claim, pods: list[Life[Pod]]
) -> Iterator[Finding]:
    """A pod that is scaled down owns its claims if and only if they are to go with it."""
    replay, lag = case.replay, case.lag(owner)
    for pod in pods:
        specs = owner.state.during(lag.oldest_view(pod.deleted), lag.due(pod.gone))
        before = pod.state.before(pod.deleted)
        if (
            pod.gone > replay.end
            or not before
            or before.terminal
            or not case.deleters.may_be_controller(pod)
        ):
            continue
        policies = {spec.deletes_claims if spec and not spec.deleting else None for spec in specs}
        it, spec = claim.state.at(pod.gone), owner.as_of(pod.deleted)
        if len(policies) > 1 or not it or any(r.uid not in (owner.uid, pod.uid) for r in it.owners):
            continue
        deletes = "whenScaled" in (spec.deletes_claims or ())
        if not deletes and _refers(it, {pod.uid}):
            text = f"the claim {claim.name} had to be kept, but would be deleted with {pod.name}"
        elif deletes and not _refers(it, {pod.uid}) and _scaled_down(case, owner, pod):
            text = f"the claim {claim.name} had to be deleted, but was left behind by {pod.name}"
        else:
            continue
        yield about(
            owner, "retention", text, field="whenScaled", involves=(claim.name,), start=pod.gone
        )


def _scaled_down(case: Case, owner: Life[StatefulSet], pod: Life[Pod]) -> bool:
    """Its controller was free to remove it, and had no other reason to."""
    spec = owner.as_of(pod.deleted)
    later = owner.state.during(pod.deleted, pod.gone)
    if any(version and version.wants(pod.name) for version in later):
        return False
    recent = case.lag(owner).views(owner.state, pod.deleted)
    staying = (life.state.at(pod.deleted) for life in case.pods(owner) if spec.wants(life.name))
    well = sum(
        bool(p and surely_available(p, spec.min_ready, case.replay, pod.deleted)) for p in staying
    )
    return well == spec.replicas and len({version and version.template for version in recent}) == 1


_PROMISE = "A StatefulSet should keep to its claim retention policy."
RULE = Rule(check, Sort.STEP, _PROMISE, about=StatefulSet)
