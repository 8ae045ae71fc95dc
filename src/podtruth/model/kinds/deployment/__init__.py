"""What a Deployment's status should say: the sum of the truth about its ReplicaSets."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from operator import eq
from typing import TypeVar

from podtruth.history.marks import WOKEN
from podtruth.history.objects import Pod, Workload, scaled
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import Steps, combine
from podtruth.model.controller import Canary, ControllerModel, Goal, Hold, OwedStep
from podtruth.model.counting import Between, Truth, exactly, shortfall
from podtruth.model.fields import GENERATION, Condition, Reason, counts
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.kinds import replicaset
from podtruth.model.kinds.deployment import progressing
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.pods import (
    generation,
    owned,
    owns,
    reported,
    specs_of,
    surely_available,
    terminating,
    tracks,
)

T = TypeVar("T")

_SCALE = "scale its ReplicaSets"
_SUMMED = {
    "replicas": "{} pod{s} {were} active",
    "readyReplicas": "{} pod{s} {were} ready",
    "availableReplicas": "{} pod{s} {were} available",
}


def truth(owner: Life[Deployment], replay: Replay) -> dict[str, Truth]:
    lives = replay.dependents(owner, ReplicaSet)
    specs = specs_of(owner)
    sets = [
        specs_of(life).map(lambda rs: rs if rs and owns(owner.first, rs) else None)
        for life in lives
    ]
    mine = [steps.map(bool) for steps in sets]
    newest = combine(_new_replica_set, specs.map(lambda d: d and d.template), *sets)
    latest = [newest.map(partial(eq, life.uid)) for life in lives]

    def summed(field: str, counts: list[Steps[bool]], fact: str) -> Truth:
        parts = [replay.remembered(replicaset.truth, life)[field] for life in lives]
        total = _total(parts, counts, fact)
        total.sums = _sum([reported(life, field, gone=0) for life in lives], counts, 0, sum)
        return total

    truths = {field: summed(field, mine, fact) for field, fact in _SUMMED.items()}
    truths["updatedReplicas"] = summed("replicas", latest, "{} pod{s} {were} up to date")
    available = truths["availableReplicas"]
    wanted = combine(lambda *all_: sum(rs.replicas for rs in all_ if rs), *sets)
    short = truths["unavailableReplicas"] = Truth(
        combine(shortfall, wanted.map(exactly), available.steps),
        "{} wanted pod{s} {were} unavailable",
    )
    assert available.sums
    short.sums = combine(lambda n, have: max(0, n - have), wanted, available.sums)
    truths["Available"] = Truth(
        combine(_enough, specs.map(lambda d: _needed(d) if d else 0), available.steps),
        ("too few pods were available", "enough pods were available"),
    )
    if tracks(owner, replay, *replicaset.TERMINATING):
        parts = [terminating(owned(life, replay, Pod)) for life in lives]
        truths["terminatingReplicas"] = _total(parts, mine, "{} pod{s} {were} terminating")
    failing = _sum([reported(life, "ReplicaFailure", gone=0) for life in lives], mine, 0, sum)
    truths["ReplicaFailure"] = Truth(
        failing.map(lambda sets: exactly(min(sets, 1))),
        ("none of its ReplicaSets said so", "one of its ReplicaSets said so"),
    )
    # With no deadline, its controller removes the condition Progressing.
    if any(version.deadline for _, _, version in owner.versions()):
        truths |= progressing.truth(owner, replay)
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
        return {n for spec in specs for n in _enough(_needed(spec), Between(min(have), max(have)))}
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


def _owes(owner: Life[Deployment], pods: list[Pod], replay: Replay, t: float) -> OwedStep | None:
    spec = owner.as_of(t)
    if spec.reason == "ReplicaSetCreateError":
        return None
    lives = replay.dependents(owner, ReplicaSet)
    sets = [rs for life in lives if (rs := life.state.at(t)) and owns(spec, rs)]
    newest = _new_replica_set(spec.template, *sets)
    new = next((rs for rs in sets if rs.uid == newest), None)
    if new and new.min_ready != spec.min_ready:
        return OwedStep("give its minReadySeconds to its new ReplicaSet", regardless=True)
    if spec.paused:  # then it only scales, and among several ReplicaSets no size is promised
        sizes = [rs.replicas for rs in sets if rs.replicas]
        missized = sets and len(sizes) <= 1 and sum(sizes) != spec.replicas
        return OwedStep(_SCALE) if missized else None
    outdated = any(rs.replicas for rs in sets if rs is not new)
    running = [pod for pod in pods if not pod.terminal]
    if spec.strategy == "Recreate":
        if outdated:
            return OwedStep("stop its old pods", regardless=True)
        if any(pod.controller != newest for pod in running):
            return None
    if new is None:
        return OwedStep("roll out its template", creates=True)

    # It needs no pod to be available in order to use the room that it has, or to shed a surplus.
    wanted = sum(rs.replicas for rs in sets)
    room = spec.replicas + scaled(spec.max_surge, spec.replicas, up=True) - wanted
    if new.replicas > spec.replicas or (new.replicas < spec.replicas and room > 0):
        return OwedStep(_SCALE)
    seconds = max(rs.min_ready for rs in sets)
    available = [pod for pod in running if surely_available(pod, seconds, replay, t)]
    all_well = len(available) == len(running) == wanted
    replaced = sum(pod.controller == newest for pod in available) >= spec.replicas
    return OwedStep(_SCALE) if outdated and (all_well or replaced) else None


def _goal(owner: Life[Deployment], pods: list[Pod], replay: Replay, t: float) -> Goal:
    spec, running = owner.as_of(t), [pod for pod in pods if not pod.terminal]
    sets = (rs for life in replay.dependents(owner, ReplicaSet) if (rs := life.state.at(t)))
    newest = _new_replica_set(spec.template, *(rs for rs in sets if owns(spec, rs)))
    updated = [pod for pod in running if pod.controller == newest]
    held = spec.paused and (not newest or len(updated) < len(running))
    advice = f"Resume it: kubectl rollout resume deployment/{spec.name} -n {spec.namespace}"
    hold = Hold("pause", "its rollout is paused", advice) if held else None
    return Goal(spec.replicas, running, updated, hold)


def max_unavailable(deployment: Workload) -> int:
    if deployment.strategy != "RollingUpdate":
        return 0
    allowed = scaled(deployment.max_unavailable, deployment.replicas, up=False)
    # With neither room to surge nor leave to remove a pod, a rollout could never start.
    return allowed or int(not scaled(deployment.max_surge, deployment.replicas, up=True))


def _needed(deployment: Workload) -> int:
    return deployment.replicas - max_unavailable(deployment)


@lru_cache(maxsize=4096)
def _enough(needed: int, available: Between) -> Between:
    return Between(int(available.low >= needed), int(available.high >= needed))


def _replicas_of(template: str, replica_set: ReplicaSet) -> int:
    return replica_set.reported("replicas") if replica_set.template == template else 0


def _new_replica_set(template: str | None, *sets: ReplicaSet | None) -> str | None:
    same = [rs for rs in sets if rs and rs.template == template]
    return min(same, key=lambda rs: (rs.created, rs.name)).uid if same else None


def _total(parts: list[Truth], counts: list[Steps[bool]], fact: str) -> Truth:
    def names(t: float) -> Iterator[str]:
        return (
            n for part, on in zip(parts, counts, strict=True) if on.at(t) for n in part.names(t)
        )

    def add(values: Iterable[Between]) -> Between:
        return Between(*map(sum, zip(exactly(0), *values, strict=True)))

    return Truth(_sum([part.steps for part in parts], counts, exactly(0), add), fact, names)


def _sum(
    parts: list[Steps[T]], counts: list[Steps[bool]], zero: T, add: Callable[[Iterable[T]], T]
) -> Steps[T]:
    """The total of the parts, each while it counts."""
    counted = [part.masked(on, zero) for part, on in zip(parts, counts, strict=True)]
    return counted[0] if len(counted) == 1 else combine(lambda *values: add(values), *counted)


def _replica_sets_written(owner: Life[Deployment], replay: Replay) -> Iterator[float]:
    return (t for life in replay.dependents(owner, ReplicaSet) for t in life.state.times)


KIND = KindModel(
    ResourceModel(group="apps", record=Deployment, keep=progressing.keep),
    StatusModel(
        fields=GENERATION
        | counts("replicas readyReplicas updatedReplicas terminatingReplicas")
        | counts("", timed="availableReplicas unavailableReplicas")
        | {"Available": Condition(timed=True), progressing.REASON: Reason(progressing.COMPLETE)}
        | dict.fromkeys(("Progressing", "ReplicaFailure"), Condition()),
        about="The pods of its ReplicaSets.",
        truth=truth,
        reads=("Pod", "ReplicaSet"),
    ),
    ControllerModel(
        makes_pods=True,
        has_revisions=True,
        follows=_replica_sets_written,
        owes=_owes,
        goal=_goal,
        through=("ReplicaSet",),
        derivable=derivable,
        # An annotation would raise its generation, and be copied to a ReplicaSet.
        wake=lambda n: {"metadata": {"labels": {WOKEN: str(n)}}},
        # Its minReadySeconds would be copied to a ReplicaSet.
        canary=Canary(lambda n: {"revisionHistoryLimit": n + 10}),
    ),
)
