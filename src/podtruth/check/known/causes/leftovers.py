"""A finished pod that keeps its place, so that none is made instead of it."""

from collections.abc import Callable, Iterator
from typing import Any

from podtruth.check.case import Case
from podtruth.check.known.entry import Excuse
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import combine, stretches
from podtruth.model.pods import owns


def in_the_way(case: Case, owner: Life[Any], test: Callable[[Pod], bool]) -> Iterator[Excuse]:
    """It explains nothing while the controller has other pods to create."""
    creating = case.kind(owner).controller.creating
    assert creating
    for life in case.pods(owner):
        kept = life.state.map(lambda pod: bool(pod and owns(owner.first, pod) and test(pod)))
        others = case.replay.remembered(creating, owner)
        for a, b in stretches(combine(lambda k, n: k and not n, kept, others)):
            yield Excuse(a, b, about=life.name)


def succeeded_pod_kept(case: Case, owner: Life[Any]) -> Iterator[Excuse]:
    return in_the_way(case, owner, lambda pod: pod.phase == "Succeeded" and not pod.deleting)
