"""A sync that ends at a refused create, before it has written its status."""

from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from typing import Any

from podtruth.check.case import Case
from podtruth.check.known.causes.refusals import failing
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.entry import Excuse, Excuses, wrong
from podtruth.history.objects import Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps
from podtruth.model.controller import RefusalSort

STATEFULSET_SYMPTOMS = wrong(
    "StatefulSet",
    either="replicas readyReplicas availableReplicas currentReplicas updatedReplicas "
    "updateRevision",
    low="observedGeneration",
)
DAEMONSET_SYMPTOMS = wrong(
    "DaemonSet",
    either="desiredNumberScheduled currentNumberScheduled updatedNumberScheduled numberReady "
    "numberAvailable numberUnavailable numberMisscheduled",
    low="observedGeneration",
)


def frozen_by(*sorts: RefusalSort) -> Excuses:
    def excuses(case: Case, owner: Life[Any]) -> Iterator[Excuse]:
        for refusal in case.replay.remembered(failing, owner):
            if refusal.sort in sorts:
                knew = case.replay.remembered(_knew, owner)
                yield from standstill(case, owner, refusal.start, refusal.end, knew)

    return excuses


def _knew(owner: Life[Any], replay: Replay) -> Steps[float]:
    """An ordered set that creates a pod has seen the one before it turn Ready."""
    pods = replay.dependents(owner, Pod) if getattr(owner.first, "ordered", False) else []
    creates, moments = [-FOREVER], [-FOREVER]
    for before, pod in pairwise(sorted(pods, key=attrgetter("born"))):
        ordinals = (owner.first.ordinal(before.name) or 0, owner.first.ordinal(pod.name) or 0)
        ready = before.state.first(lambda p: p and p.ready)
        if ordinals[0] < ordinals[1] and ready < pod.born:
            creates.append(pod.born)
            moments.append(ready)
    return Steps(creates, moments)
