"""The terms that every kind shares: owned, available, and the acknowledged generation."""

from collections.abc import Iterator
from itertools import pairwise
from typing import TypeVar

from podtruth.history.objects import Object, Pod, Workload, selects
from podtruth.history.records import Upgrade
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine, without_repeats
from podtruth.model.counting import Span, Truth, at_most, count, exactly
from podtruth.versions import Version

K = TypeVar("K", bound=Object)
W = TypeVar("W", bound=Workload)
T = TypeVar("T")


def owns(owner: Workload, dependent: Object) -> bool:
    return dependent.controller == owner.uid and selects(owner.selector, dependent.labels)


def owned(owner: Life[Workload], replay: Replay, kind: type[K]) -> list[tuple[float, float, K]]:
    """Each (from, until, version) in which an object belonged to the workload."""
    workload = owner.first  # only a ReplicationController's selector can change, and rarely does
    pieces, owners, labels, belongs = [], None, None, False
    for life in replay.dependents(owner, kind):
        for piece in life.versions():
            version = piece[2]
            if version.owners is not owners or version.labels is not labels:  # mostly shared
                owners, labels, belongs = version.owners, version.labels, owns(workload, version)
            if belongs:
                pieces.append(piece)
    return pieces


def descendants(owner: Life[Object], replay: Replay) -> list[Life[Pod]]:
    """The pods that ever belonged to a workload, directly or through its workloads."""
    parents = [owner, *replay.dependents(owner, Workload)]
    return [pod for parent in parents for pod in replay.dependents(parent, Pod)]


def selected_pods(owner: Life[Workload], replay: Replay) -> list[Life[Pod]]:
    """Those that its selector ever matched."""
    selectors = {version.selector for _, _, version in owner.versions()}
    return [
        life
        for life in replay.pods_that_may_match(owner, selectors)
        if any(selects(s, pod.labels) for _, _, pod in life.versions() for s in selectors)
    ]


def turned(before: Pod | None, now: Pod) -> bool:
    """Whether a pod that was active changed in a way that a status counts."""
    return bool(before and before.active and (before.ready, True) != (now.ready, now.active))


def specs_of(owner: Life[W]) -> Steps[W | None]:
    """A workload's versions that changed its size, template, strategy, owners or labels."""
    keys = [
        w
        and (w.replicas, w.template, w.strategy, w.max_unavailable, w.max_surge, w.owners, w.labels)
        for w in owner.state.values
    ]
    times = without_repeats(owner.state.times, keys).times
    return Steps(times, [owner.state.at(t) for t in times])


def reported(owner: Life[Workload], field: str, gone: T) -> Steps[int | T]:
    """What a counter said. The API omits most zeros."""
    state = owner.state
    return without_repeats(
        state.times, [w.status.get(field, 0) if w else gone for w in state.values]
    )


def min_ready(owner: Life[Workload]) -> Steps[int]:
    return owner.state.map(lambda workload: (workload or owner.first).min_ready)


def deadline(pod: Pod, seconds: int, replay: Replay) -> tuple[float, float]:
    """The earliest and the latest moment, on our clock, at which a Ready pod is old enough.

    Controllers add minReadySeconds to the stored whole-second timestamp, so we do too.
    """
    if not seconds:
        return -FOREVER, -FOREVER
    if pod.ready_since is None:
        return FOREVER, FOREVER
    return replay.local(pod.ready_since + seconds)


def surely_available(pod: Pod, seconds: int, replay: Replay, t: float) -> bool:
    return pod.ready and pod.active and deadline(pod, seconds, replay)[1] <= t


def available(
    pod: Pod, start: float, end: float, seconds: Steps[int], replay: Replay
) -> Iterator[Span]:
    """When a pod that was Ready from `start` to `end` was available."""
    for since, until, wait in seconds.pieces(start, end):
        earliest, latest = deadline(pod, wait, replay)
        yield Span(max(since, earliest), until, pod.name, latest)


def availability(
    ready: list[tuple[float, float, Pod]], counted: Truth, owner: Life[Workload], replay: Replay
) -> Truth:
    """How many of a workload's Ready pods, which are already counted, were available."""
    seconds, fact = min_ready(owner), "{} pod{s} {were} available"
    if not any(seconds.values):
        return Truth(counted.steps, fact, counted.names)
    return count((s for a, b, pod in ready for s in available(pod, a, b, seconds, replay)), fact)


def generation(owner: Life[Workload]) -> Truth:
    steps = owner.state.map(lambda w: (w or owner.first).generation).map(exactly)
    return Truth(steps, "the spec was at generation {}")


def tracks(owner: Life[Workload], replay: Replay, field: str, feature: str) -> bool:
    """Whether a field that is behind a feature gate is kept. Another's cluster may set any gate."""
    # What a later release wrote says nothing of the one that this history is being read as.
    later = (u.t for u in replay.records(Upgrade) if Version.parse(u.version) > replay.version)
    until = min(later, default=FOREVER)
    if any(field in version.status for _, _, version in owner.versions(end=until)):
        return True
    cluster = replay.header.cluster
    return replay.has(feature) and (
        cluster.provider != "existing" or feature in cluster.feature_gates
    )


def terminating(pieces: list[tuple[float, float, Pod]]) -> Truth:
    spans = (Span(a, b, pod.name) for a, b, pod in pieces if pod.deleting and not pod.terminal)
    return count(spans, "{} pod{s} {were} terminating")


def creating(owner: Life[Workload], replay: Replay) -> Steps[bool]:
    """While it has fewer active pods than its replicas."""
    active = at_most(Span(a, b, pod.name) for a, b, pod in owned(owner, replay, Pod) if pod.active)
    return combine(lambda w, n: bool(w and not w.deleting and n < w.replicas), owner.state, active)


def own_pods_written(owner: Life[Workload], replay: Replay) -> Iterator[float]:
    """When a pod was written to that the workload controlled, before or after."""
    for life in replay.dependents(owner, Pod):
        for t, around in zip(life.state.times[1:], pairwise(life.state.values), strict=True):
            if any(pod and pod.controller == owner.uid for pod in around):
                yield t
