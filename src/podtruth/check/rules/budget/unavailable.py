"""A controller deleted an available pod that no view of the pods could spare.

Only the deletion of an outdated pod is taken for a step of the rollout. The controller's view may
be old, but it always knows of its own deletions.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from podtruth.check.deleters import WHO_DELETED, Deleter
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.rules.budget.rollout import Rollout
from podtruth.history.objects import Pod, Workload, scaled
from podtruth.history.replay import Life
from podtruth.history.selectors import eligible
from podtruth.history.steps import TICK
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.deployment import max_unavailable
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.statefulset import StatefulSet


def check(rollout: Rollout) -> Iterator[Finding | Unjudged]:
    owner, deleters = rollout.owner, rollout.case.deleters
    victims = [pod for pod in rollout.pods if _deleted_for_update(rollout, pod)]
    changes = sorted({t for pod in rollout.pods for t in pod.state.times})
    for victim in victims:
        t = victim.deleted
        if deleters.of(victim) is Deleter.UNKNOWN:
            yield Unjudged("budget", owner, t, t, WHO_DELETED)
            continue
        own = {pod.uid for pod in victims if pod.deleted <= t}
        # Each view is the state just before a change, and the last is just before the deletion.
        oldest = rollout.lag.oldest_view(t)
        views = changes[bisect_left(changes, oldest) : bisect_right(changes, t)]
        objections = (_objection(rollout, victim, view, own) for view in reversed(views))
        if (latest := next(objections)) and all(objections):
            left, needed = latest
            text = (
                f"the available pod {victim.name} was deleted for an update, which left {left} "
                f"available where {needed} had to stay"
            )
            yield about(
                owner, "budget", text, field="maxUnavailable", limit=needed, reached=left, start=t
            )


def _deleted_for_update(rollout: Rollout, life: Life[Pod]) -> bool:
    t, replay = life.deleted, rollout.replay
    if not replay.start < t < rollout.owner.deleted or not rollout.case.deleters.may_be_controller(
        life
    ):
        return False
    pod, specs = life.state.before(t), rollout.specs(t)
    if pod is None or not specs or not pod.controller or _by_hand(rollout, pod.controller, t):
        return False
    nodes, latest = rollout.case.deleters.node_views(pod, t, rollout.lag), specs[-1]
    return (
        rollout.template(pod) not in (None, latest.template)
        and all(spec.strategy == "RollingUpdate" for spec in specs)
        and len({spec.replicas for spec in specs}) == 1  # scaling keeps to no budget
        and (
            not isinstance(latest, DaemonSet)
            or all(node and eligible(node, latest.placement) for node in nodes)
        )
    )


def _by_hand(rollout: Rollout, parent: str, t: float) -> bool:
    """Whether somebody else had just scaled or deleted the pod's ReplicaSet."""
    life = rollout.replay.lives.get(parent)
    if life is None or not isinstance(life.first, ReplicaSet):
        return False
    views = rollout.case.lag(life).views(life.state, t)
    return life.deleted <= t or any(isinstance(v, ReplicaSet) and v.scaled_by_hand for v in views)


def _objection(
    rollout: Rollout, victim: Life[Pod], view: float, own: set[str]
) -> tuple[int, int] | None:
    """The pods left and needed, if too few, for a controller that saw them just before `view`."""
    t = victim.deleted
    if not rollout.available(victim.state.before(view), t, surely=True):
        return None
    others = [
        pod
        for life in rollout.pods
        if life.uid not in own
        and (pod := life.state.before(view))
        and rollout.available(pod, t, surely=False)
    ]
    specs = rollout.specs(t - TICK / 2)
    counts = [_left_and_needed(rollout, spec, victim.last, others, view) for spec in specs]
    if not counts or any(left >= needed for left, needed in counts):
        return None
    return counts[-1]


def _left_and_needed(
    rollout: Rollout, spec: Workload, victim: Pod, others: list[Pod], view: float
) -> tuple[int, int]:
    if isinstance(spec, DaemonSet):
        nodes = {pod.node for pod in others}
        truth = rollout.case.fields(rollout.owner)["desiredNumberScheduled"].truth
        desired = truth.steps.before(view).low
        allowed = scaled(spec.max_unavailable, desired, up=True) or int(not spec.max_surge)
        return len(nodes), 0 if victim.node in nodes else desired - allowed
    if isinstance(spec, StatefulSet):
        ordinal, end = spec.ordinal(victim.name), spec.first_ordinal + spec.replicas
        if ordinal is None or not spec.first_ordinal <= ordinal < end:
            return 0, 0
        if spec.max_unavailable is None:
            # Without that field, the promise is only about the pods that are updated before it.
            above = sum(ordinal < (spec.ordinal(pod.name) or 0) < end for pod in others)
            return len(others), len(others) - above + end - ordinal - 1
        allowed = max(1, scaled(spec.max_unavailable, spec.replicas, up=False))
        return len(others), spec.replicas - allowed
    return len(others), spec.replicas - max_unavailable(spec)
