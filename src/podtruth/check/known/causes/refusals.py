"""When the API server was refusing a controller's pods, as known bugs ask about it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from podtruth.history.objects import Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import combine, stretches
from podtruth.model.controller import RefusalSort
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.obstacles import obstacles
from podtruth.model.obstacles.retries import retry_delay


class Failing(NamedTuple):
    """An unbroken stretch in which its syncs failed at a create, or waited for the next retry."""

    start: float
    end: float
    sort: RefusalSort
    began: float  # since when the workload has lacked pods


def failing(owner: Life[Any], replay: Replay) -> list[Failing]:
    found: list[Failing] = []
    refused = (one for one in replay.remembered(obstacles, owner) if one.creates)
    for one in sorted(refused, key=lambda one: (one.began, one.sort, one.start)):
        last = found[-1] if found else None
        if last and (last.began, last.sort) == (one.began, one.sort) and one.start <= last.end:
            found[-1] = last._replace(end=max(last.end, one.end))
        else:
            found.append(Failing(one.start, one.end, one.sort, one.began))
    return found + [Failing(a, b, "name taken", a) for a, b, _ in held_names(owner, replay)]


def held_names(owner: Life[Any], replay: Replay) -> Iterator[tuple[float, float, str]]:
    """Older StatefulSets create a finished pod again as soon as they have deleted it."""

    def held(spec: StatefulSet | None, pod: Pod | None) -> bool:
        return bool(spec and pod and pod.terminal and pod.deleting and spec.wants(pod.name))

    if isinstance(owner.first, StatefulSet) and replay.version < (1, 30, 3):
        for life in replay.dependents(owner, Pod):
            for a, b in stretches(combine(held, owner.state, life.state)):
                yield a, b, life.name


def retry_pending(owner: Life[Any], replay: Replay, t: float) -> bool:
    """A retry's timer stays in the work queue, even after another sync has succeeded."""
    return any(
        one.start <= t <= one.end + retry_delay(owner, replay, one.began, one.end)
        for one in replay.remembered(failing, owner)
    )
