"""Which pods are a custom resource's: those that it owns, or those that it selects."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

import msgspec

from podtruth.history.objects import Custom, Object, Pod, Selector, Workload, selects
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import parsed_selector
from podtruth.history.steps import FOREVER
from podtruth.model.kinds import WITH_PODS

_DEEPEST = 4  # workloads between it and a pod. Owners may form a circle.


class Held(NamedTuple):
    """One version of a pod, while it belonged to the resource."""

    start: float
    end: float
    pod: Pod
    top: Life[Workload] | None = None  # the workload that the resource itself owns
    parent: Life[Workload] | None = None  # the one that owns the pod
    sure: bool = True  # or else a workload between them has gone


class Owned(msgspec.Struct, frozen=True):
    through: tuple[str, ...] | None = None  # None: by any route

    def __call__(self, owner: Life[Any], replay: Replay) -> list[Life[Pod]]:
        uids = dict.fromkeys(held.pod.uid for held in self.held(owner, replay))
        return [cast(Life[Pod], replay.lives[uid]) for uid in uids]

    def held(self, owner: Life[Custom], replay: Replay) -> Iterator[Held]:
        for held in _below(owner, replay, -FOREVER, FOREVER, _DEEPEST):
            if self.admits(held.top):
                yield held

    def admits(self, top: Life[Workload] | None) -> bool:
        return self.through is None or (top.first.kind in self.through if top else not self.through)


class Selected(Owned, frozen=True):
    selector: str = ""
    labels: str = ""

    def held(self, owner: Life[Custom], replay: Replay) -> Iterator[Held]:
        selectors = owner.state.map(lambda c: self.of(c or owner.last))
        for life in replay.pods_that_may_match(owner, filter(None, selectors.values)):
            for a, b, pod in life.versions():
                parent: Any = replay.lives.get(pod.controller or "")
                parent = parent if parent and isinstance(parent.first, Workload) else None
                for since, until, selector in selectors.pieces(a, b):
                    if selector and selects(selector, pod.labels):
                        yield Held(since, until, pod, parent=parent)

    def of(self, resource: Custom) -> Selector:
        """Empty while the resource lacks its selector."""
        stored = resource.selectors.get(self.selector, ())
        return () if self.selector and not stored else stored + named(self.labels, resource.name)


def owned(through: str | Sequence[str] | None = None) -> Owned:
    """The pods that it owns: by any route, through these kinds of workload, or with () directly."""
    kinds = [through] if isinstance(through, str) else through
    return Owned(None if kinds is None else tuple(kinds))


def selected(selector: str = "", *, labels: str = "") -> Selected:
    """The pods of its namespace that match the selector at a path, and these labels."""
    return Selected(None, selector, labels)


def named(labels: str, name: str) -> Selector:
    return parsed_selector(labels.replace("{name}", name))


def workloads(holder: Life[Object], replay: Replay) -> list[Life[Workload]]:
    """Those that were ever its own, and make pods."""
    return [
        life
        for life in replay.dependents(holder, Workload)
        if (life.first.kind in WITH_PODS or isinstance(life.first, Custom))
        and any(_is_child(version, holder) for version in (life.first, life.last))
    ]


def _is_child(version: Object, holder: Life[Object]) -> bool:
    return bool((parent := version.parent) and parent.uid == holder.uid)


def _below(holder: Life[Workload], replay: Replay, a: float, b: float, left: int) -> Iterator[Held]:
    for life in replay.dependents(holder, Pod):
        yield from (Held(*piece) for piece in life.versions(a, b) if _is_child(piece[2], holder))
    for child in workloads(holder, replay) if left else ():
        mine = child.state.map(lambda w, last=child.last: (_is_child(w or last, holder), bool(w)))  # type: ignore[misc]
        for since, until, (is_mine, exists) in mine.pieces(a, b):
            for held in _below(child, replay, since, until, left - 1) if is_mine else ():
                sure = held.sure and exists
                yield held._replace(top=child, parent=held.parent or child, sure=sure)
