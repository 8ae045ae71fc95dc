"""A controller added more pods than maxSurge permits, or added one where none belongs."""

from collections.abc import Iterator
from typing import cast

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.resizes import WHO_SCALED, resizes
from podtruth.check.rules.budget.rollout import Rollout
from podtruth.history.objects import Pod, scaled
from podtruth.history.replay import Life
from podtruth.history.selectors import eligible
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.pods import owns


def check(rollout: Rollout) -> Iterator[Finding | Unjudged]:
    if isinstance(rollout.owner.first, Deployment):
        yield from _replica_sets(rollout.case, cast(Life[Deployment], rollout.owner))
    if not isinstance(rollout.owner.first, DaemonSet):
        return
    for pod in rollout.pods:
        if rollout.case.made_by(rollout.owner, pod):
            yield from _misplaced(rollout, pod)
            yield from _nodes_surging(rollout, pod)


def _replica_sets(case: Case, owner: Life[Deployment]) -> Iterator[Finding | Unjudged]:
    """A Deployment's surge bounds the specs of its ReplicaSets, and not the pods that linger."""
    lag = case.lag(owner)
    sizes = {
        life: life.state.map(lambda rs: rs.replicas if rs and owns(owner.first, rs) else 0)
        for life in case.replay.dependents(owner, ReplicaSet)
    }
    for step in resizes(case, owner):
        t, size, specs = step.t, step.after.replicas, step.specs
        if size <= step.before or any(spec.strategy != "RollingUpdate" for spec in specs):
            continue
        # A sync that only scales writes the largest first, and may shrink another just after.
        only_scales = step.rescaled or any(spec.paused for spec in specs)
        window = lag.oldest_view(t), lag.due(t) if only_scales else t
        others = (min(other.during(*window)) for life, other in sizes.items() if life != step.life)
        total = size + sum(others)
        limits = [s.replicas + scaled(s.max_surge, s.replicas, up=True) for s in specs]
        if total <= max(limits):
            continue
        if step.surely_its_own:
            text = f"its ReplicaSets were scaled to {total} pods where {limits[-1]} was the limit"
            yield about(
                owner, "budget", text, field="maxSurge", limit=limits[-1], reached=total, start=t
            )
        else:
            yield Unjudged("budget", owner, t, t, WHO_SCALED)


def _misplaced(rollout: Rollout, pod: Life[Pod]) -> Iterator[Finding]:
    template = rollout.template(pod.first)
    nodes = rollout.case.deleters.node_views(pod.first, pod.born, rollout.lag)
    specs = (spec for _, _, spec in rollout.owner.versions(end=pod.born))
    own = next((s for s in specs if isinstance(s, DaemonSet) and s.template == template), None)
    if own and nodes and not any(node is None or eligible(node, own.placement) for node in nodes):
        node = pod.first.node or pod.first.aimed_at
        text = f"{pod.name} was created for {node}, which its template rules out"
        yield about(
            rollout.owner,
            "budget",
            text,
            field="placement",
            involves=(node,),
            pod=pod.name,
            start=pod.born,
        )


def _nodes_surging(rollout: Rollout, new: Life[Pod]) -> Iterator[Finding]:
    """A node surges while a new pod that is not yet available stands beside an available one."""
    t = new.born
    specs = rollout.specs(t)
    if not specs or not all(spec.max_surge for spec in specs):
        return
    served, starting = set(), set()
    for life in rollout.pods:
        if (pod := life.state.at(t)) is None:
            continue
        views = rollout.lag.views(life.state, t)
        if rollout.template(pod) != rollout.template(new.first):
            if all(rollout.available(view, t, surely=True, at_once=False) for view in views):
                served.add(pod.node)
        elif (
            pod.active
            and rollout.holds(pod, surely=True)
            and not any(rollout.available(view, t, surely=False) for view in views)
        ):
            starting.add(pod.node or pod.aimed_at)
    truth = rollout.case.fields(rollout.owner)["desiredNumberScheduled"].truth
    desired = max(value.high for value in rollout.lag.views(truth.steps, t))
    limit = max(scaled(spec.max_surge, desired, up=True) for spec in specs)
    surging = served & starting
    if (new.first.node or new.first.aimed_at) in surging and len(surging) > limit:
        text = f"{new.name} made {len(surging)} nodes surge where {limit} was the limit"
        facts = {"limit": limit, "reached": len(surging)}
        yield about(rollout.owner, "budget", text, field="maxSurge", start=t, **facts)
