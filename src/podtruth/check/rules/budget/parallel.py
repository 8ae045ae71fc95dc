"""A Parallel StatefulSet took a pod down for an update while an earlier one was not Ready."""

from collections.abc import Iterator
from itertools import islice
from typing import cast

from podtruth.check.finding import Finding, about
from podtruth.check.rules.budget.rollout import Rollout
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet, outdated


def check(rollout: Rollout) -> Iterator[Finding]:
    for victim, other in second_outages(rollout):
        text = f"{victim.name} was deleted for an update while {other.name} was not Ready"
        yield about(
            rollout.owner,
            "budget",
            f"{text}, which made 2 pods unavailable where 1 was the limit",
            field="oneAtATime",
            pod=victim.name,
            limit=1,
            reached=2,
            start=victim.deleted,
        )


def second_outages(rollout: Rollout) -> Iterator[tuple[Life[Pod], Life[Pod]]]:
    """Only the pod whose turn it was counts, so this needs no word of who deleted it.

    Where a set has a maxUnavailable, unavailable.py holds it to that.
    """
    owner, replay = cast(Life[StatefulSet], rollout.owner), rollout.replay
    if owner.first.ordered or replay.has("MaxUnavailableStatefulSet"):
        return
    for victim in rollout.pods:
        t, spec = victim.deleted, owner.as_of(victim.deleted)
        pod = victim.state.before(t) if replay.start < t < owner.deleted else None
        if not (pod and pod.ready and spec.max_unavailable is None):
            continue
        if not rollout.case.deleters.may_be_controller(victim) or not outdated(
            owner, pod, replay, t
        ):
            continue
        ordinal = spec.ordinal(pod.name) or 0
        others = [(p, life) for life in rollout.pods if (p := life.state.before(t)) and p != pod]
        later = (
            p for p, _ in others if spec.wants(p.name) and (spec.ordinal(p.name) or 0) > ordinal
        )
        if all(p.ready and not outdated(owner, p, replay, t) for p in later):
            unready = (life for p, life in others if spec.wants(p.name) and not p.ready)
            yield from ((victim, other) for other in islice(unready, 1))
