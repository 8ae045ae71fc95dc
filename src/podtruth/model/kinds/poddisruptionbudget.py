"""What a PodDisruptionBudget's status should say. Its selector alone decides which pods count."""

from collections.abc import Container, Iterator
from typing import Any

from podtruth.history.objects import Pod, Workload, scaled, selects
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import NOTHING, Json, dig
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.model.controller import Canary, ControllerModel
from podtruth.model.counting import (
    UNDEFINED,
    Between,
    Span,
    Truth,
    count,
    exactly,
    hull,
    undefined_while,
)
from podtruth.model.fields import GENERATION, Condition, counts
from podtruth.model.keeping import Keeper, condition
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.pods import generation, selected_pods, turned


class PodDisruptionBudget(Workload, frozen=True, kw_only=True):
    min_available: int | str | None = None
    evicting: tuple[str, ...] = ()  # status.disruptedPods
    concluded: bool = False  # it has the condition DisruptionAllowed, whether true or false
    lacks_condition: bool = False  # although its controller has written a status
    gave_up: bool = False  # that condition's reason is SyncFailed


_Budget = Life[PodDisruptionBudget]


def _keep(raw: Json, keeper: Keeper) -> PodDisruptionBudget:
    absent: Json = {} if "selector" in raw["spec"] else {"selector": NOTHING}
    return PodDisruptionBudget(
        **keeper.workload(raw) | absent,
        concluded=bool(condition(raw, "DisruptionAllowed")),
        lacks_condition=bool(dig(raw, "status", "observedGeneration"))
        and not condition(raw, "DisruptionAllowed"),
        gave_up=condition(raw, "DisruptionAllowed").get("reason") == "SyncFailed",
        min_available=raw["spec"].get("minAvailable"),
        evicting=tuple(dig(raw, "status", "disruptedPods") or ()),
    )


def truth(owner: _Budget, replay: Replay) -> dict[str, Truth]:
    specs = owner.state.map(lambda budget: budget or owner.first)
    pieces = list(_pieces(owner, replay, specs))
    # An eviction lowers the count a moment before its pod is marked for deletion.
    healthy = count(
        (
            Span(a, b, pod.name, FOREVER if evicting else a)
            for a, b, pod, evicting in pieces
            if pod.ready and not pod.deleting
        ),
        "{} pod{s} {were} healthy",
    )
    pods = count((Span(a, b, pod.name) for a, b, pod, _ in pieces), "").steps
    by_scale = combine(_total, *_scales(pieces, replay).values())
    expected = combine(
        lambda budget, pods, scale: pods.low if isinstance(budget.min_available, int) else scale,
        specs,
        pods,
        by_scale,
    )
    desired = combine(_desired, specs, expected)
    # The API server takes one off for an eviction even if its pod was not healthy.
    reserved = count(
        (Span(a, b, pod.name) for a, b, pod, evicting in pieces if evicting and not pod.ready), ""
    )
    allowed = combine(
        lambda n, held: Between(max(0, n.low - held.high), n.high),
        combine(_allowed, expected.map(_exactly), healthy.steps, desired.map(_exactly)),
        reserved.steps,
    )
    truths = {
        "observedGeneration": generation(owner),
        "currentHealthy": healthy,
        "expectedPods": Truth(expected.map(_exactly), "{} pod{s} {were} expected"),
        "desiredHealthy": Truth(desired.map(_exactly), "{} pod{s} had to stay healthy"),
        "disruptionsAllowed": Truth(allowed, "{} pod{s} could be spared"),
    }
    # With no scale to measure against, only the healthy pods can be counted.
    unknown = combine(
        lambda n, budget: n is None or (budget.min_available is budget.max_unavailable is None),
        expected,
        specs,
    )
    undefined_while(unknown, (t for t in truths.values() if t is not healthy))
    if any(budget.concluded for _, _, budget in owner.versions()):
        # It restates the count, which is judged for itself.
        truths["DisruptionAllowed"] = Truth(
            owner.state.map(
                lambda b: (
                    exactly(int(b.reported("disruptionsAllowed") > 0))
                    if b and b.concluded
                    else UNDEFINED
                )
            ),
            ("disruptionsAllowed was 0", "disruptionsAllowed was above 0"),
        )
    return truths


def derivable(
    owner: _Budget, replay: Replay, field: str, start: float, end: float
) -> Container[int] | None:
    """The controller reads pods and scales from caches of different ages."""
    if field != "disruptionsAllowed":
        return None
    truths = replay.remembered(truth, owner)
    parts = ("expectedPods", "currentHealthy", "desiredHealthy")
    low, high = _allowed(*(hull(truths[part].steps.during(start, end)) for part in parts))
    # An eviction takes one off whatever is stored, which may be as old as those caches.
    evicted = {
        name for budget in owner.state.during(start, end) if budget for name in budget.evicting
    }
    low = max(0, low - len(evicted.difference(owner.as_of(start).evicting)))
    return range(min(low, hull(truths[field].steps.during(start, end)).low), high + 1)


def scales(owner: Life[Any], replay: Replay) -> list[Steps[tuple[str, int] | int | None]]:
    """The scale behind each controller of its pods."""
    specs = owner.state.map(lambda budget: budget or owner.first)
    return list(_scales(list(_pieces(owner, replay, specs)), replay).values())


def _pieces(
    owner: _Budget, replay: Replay, specs: Steps[PodDisruptionBudget]
) -> Iterator[tuple[float, float, Pod, bool]]:
    views = specs.map(lambda budget: (budget.selector, budget.evicting))
    for life in selected_pods(owner, replay):
        for a, b, pod in life.versions():
            for since, until, (selector, evicting) in views.pieces(a, b):
                if selects(selector, pod.labels):
                    yield since, until, pod, pod.name in evicting


def _scales(
    pieces: list[tuple[float, float, Pod, bool]], replay: Replay
) -> dict[str, Steps[tuple[str, int] | int | None]]:
    """For each controller of a selected pod: whose scale it stands for, and that scale.

    0 while none of its pods is selected, and None where it has no scale that we know.
    """
    spans: dict[str, list[Span]] = {}
    for a, b, pod, _ in pieces:
        if pod.controller:
            spans.setdefault(pod.controller, []).append(Span(a, b, pod.name))

    def scale(pods: Between, parent: object, *grandparents: object) -> tuple[str, int] | int | None:
        if not pods.low:
            return 0
        if not isinstance(parent, ReplicaSet | StatefulSet):
            return None
        for above in grandparents:
            if isinstance(above, Deployment) and above.uid == parent.controller:
                return above.uid, above.replicas
        return parent.uid, parent.replicas

    scales = {}
    for uid, own in spans.items():
        life = replay.lives.get(uid)
        uids = {v.controller for _, _, v in life.versions()} if life else set()
        above = [replay.lives[u].state for u in uids if u and u in replay.lives]
        parent = life.state if life else Steps.constant(None)
        scales[uid] = combine(scale, count(own, "").steps, parent, *above)
    return scales


def _total(*scales: tuple[str, int] | int | None) -> int | None:
    if None in scales:
        return None
    return sum(dict(scale for scale in scales if isinstance(scale, tuple)).values())


def _desired(budget: PodDisruptionBudget, expected: int | None) -> int:
    if budget.max_unavailable is None:
        return scaled(budget.min_available, expected or 0, up=True)
    return max(0, (expected or 0) - scaled(budget.max_unavailable, expected or 0, up=True))


def _allowed(expected: Between, healthy: Between, desired: Between) -> Between:
    return Between(
        max(0, healthy.low - desired.high) if expected.low > 0 else 0,
        max(0, healthy.high - desired.low) if expected.high > 0 else 0,
    )


def _exactly(value: int | None) -> Between:
    return exactly(value or 0)


def _selected_pods_written(owner: _Budget, replay: Replay) -> Iterator[float]:
    """Its controller finds a pod's budget by the pod's new labels alone."""
    for life in selected_pods(owner, replay):
        for t in life.state.times[1:]:
            if selects(owner.as_of(t).selector, life.as_of(t).labels):
                yield t


KIND = KindModel(
    ResourceModel(group="policy", record=PodDisruptionBudget, keep=_keep),
    StatusModel(
        pods=selected_pods,
        fields=GENERATION
        | counts("currentHealthy expectedPods desiredHealthy disruptionsAllowed")
        | {"DisruptionAllowed": Condition()},
        about="Selected pods. An eviction may lower the counts ahead of its pod. Only "
        "currentHealthy is judged while a pod has a controller whose scale podtruth does not know.",
        truth=truth,
        why_not="what they should say depends on the scale of a kind that podtruth does not read",
        reads=("Pod", "ReplicaSet", "Deployment", "StatefulSet"),
    ),
    ControllerModel(
        enqueued_by_pod=lambda it, old, new: bool(
            new and turned(old, new) and selects(it.selector, new.labels)
        ),
        follows=_selected_pods_written,
        derivable=derivable,
        canary=Canary(lambda n: {"maxUnavailable": n + 1}),
    ),
)
