"""What a Deployment's status should say: the sum of the truth about its ReplicaSets."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from podtruth.history.objects import Deployment, Pod, ReplicaSet, Workload, scaled
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import Steps, combine
from podtruth.truth import replicaset
from podtruth.truth.counting import Between, Span, Truth, count, shortfall
from podtruth.truth.pods import generation, owned, owns, terminating, tracks

_SUMMED = {
    "replicas": "{} pod{s} {were} active",
    "readyReplicas": "{} pod{s} {were} ready",
    "availableReplicas": "{} pod{s} {were} available",
}


def truth(owner: Life[Deployment], replay: Replay) -> dict[str, Truth]:
    sets = _replica_sets(owner, replay)
    parts = {
        rs.uid: replay.remembered(replicaset.truth, rs)
        for rs in replay.dependents(owner, ReplicaSet)
    }
    mine = {uid: steps.map(lambda rs: rs is not None) for uid, steps in sets.items()}
    newest = combine(_new_replica_set, owner.state, *sets.values())

    truths = {
        field: count(
            (span for uid in sets for span in _while(parts[uid][field].spans, mine[uid], True)),
            fact,
        )
        for field, fact in _SUMMED.items()
    }
    truths["updatedReplicas"] = count(
        (span for uid in sets for span in _while(parts[uid]["replicas"].spans, newest, uid)),
        "{} pod{s} {were} up to date",
    )
    wanted = combine(lambda *all_: sum(rs.replicas for rs in all_ if rs), *sets.values())
    truths["unavailableReplicas"] = Truth(
        combine(
            lambda n, have: shortfall(Between(n, n), have),
            wanted,
            truths["availableReplicas"].steps,
        ),
        "{} wanted pod{s} {were} unavailable",
    )
    truths["Available"] = Truth(
        combine(_enough, owner.state, truths["availableReplicas"].steps),
        ("too few pods were available", "enough pods were available"),
    )
    if tracks(owner, replay, *replicaset.TERMINATING):
        spans = (
            span
            for rs in replay.dependents(owner, ReplicaSet)
            for span in _while(terminating(owned(rs, replay, Pod)).spans, mine[rs.uid], True)
        )
        truths["terminatingReplicas"] = count(spans, "{} pod{s} {were} terminating")
    return {"observedGeneration": generation(owner), **truths}


def derivable(
    owner: Life[Workload], replay: Replay, field: str, start: float, end: float
) -> set[int] | None:
    """What summing the ReplicaSets' own statuses, each of any age in [start, end], can give.

    The controller never looks at pods, and its copies of the ReplicaSets differ in age, so a
    correct write may hold a sum that was true at no single moment.
    """
    views = [
        [rs if rs and owns(owner.first, rs) else None for rs in life.state.during(start, end)]
        for life in replay.dependents(owner, ReplicaSet)
    ]
    specs = [spec or owner.first for spec in owner.state.during(start, end)]

    def totals(value: Callable[[ReplicaSet], int]) -> set[int]:
        sums = {0}
        for view in views:
            sums = {total + n for n in {value(rs) if rs else 0 for rs in view} for total in sums}
        return sums

    if field == "Available":
        have = totals(lambda rs: rs.reported("availableReplicas"))
        return {value for spec in specs for value in _enough(spec, Between(min(have), max(have)))}
    if field in _SUMMED or field == "terminatingReplicas":
        return totals(lambda rs: rs.reported(field))
    if field == "unavailableReplicas":
        return {
            max(0, n) for n in totals(lambda rs: rs.replicas - rs.reported("availableReplicas"))
        }
    if field == "updatedReplicas":
        templates = {spec.template for spec in specs}
        return {n for template in templates for n in totals(partial(_replicas_of, template))}
    return None


def max_unavailable(deployment: Workload) -> int:
    if deployment.strategy != "RollingUpdate":
        return 0
    allowed = scaled(deployment.max_unavailable, deployment.replicas, up=False)
    # With neither room to surge nor leave to remove a pod, a rollout could never start.
    return allowed or int(not scaled(deployment.max_surge, deployment.replicas, up=True))


def _enough(deployment: Workload | None, available: Between) -> Between:
    needed = deployment.replicas - max_unavailable(deployment) if deployment else 0
    return Between(int(available.low >= needed), int(available.high >= needed))


def _replicas_of(template: str, replica_set: ReplicaSet) -> int:
    return replica_set.reported("replicas") if replica_set.template == template else 0


def _replica_sets(owner: Life[Deployment], replay: Replay) -> dict[str, Steps[ReplicaSet | None]]:
    return {
        life.uid: life.state.map(lambda rs: rs if rs and owns(owner.first, rs) else None)
        for life in replay.dependents(owner, ReplicaSet)
    }


def _new_replica_set(deployment: Deployment | None, *sets: ReplicaSet | None) -> str | None:
    same = [rs for rs in sets if rs and deployment and rs.template == deployment.template]
    return min(same, key=lambda rs: (rs.created, rs.name)).uid if same else None


def _while(spans: Iterable[Span], steps: Steps[Any], wanted: object) -> Iterator[Span]:
    for span in spans:
        for start, end, value in steps.pieces(span.start, span.end):
            if value == wanted:
                yield Span(start, end, span.name, span.sure)
