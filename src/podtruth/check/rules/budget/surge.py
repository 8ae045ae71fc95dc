"""A controller added more pods than maxSurge permits, or added one where none belongs."""

from collections.abc import Iterator

from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.reasons import Code, Reason
from podtruth.check.rules.budget.rollout import Rollout
from podtruth.history.objects import Pod, scaled
from podtruth.history.replay import Life
from podtruth.history.selectors import eligible
from podtruth.history.steps import TICK
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.replicaset import ReplicaSet

_WHO_SCALED = Reason(Code.NOT_JUDGED, "a watch does not say who scaled a ReplicaSet past maxSurge")


def check(rollout: Rollout) -> Iterator[Finding | Unjudged]:
    if not isinstance(rollout.owner.first, DaemonSet):
        for finding in _replica_sets(rollout):
            if rollout.replay.header.passive:
                yield Unjudged("budget", rollout.owner, finding.start, finding.end, _WHO_SCALED)
            else:
                yield finding
        return
    for pod in rollout.pods:
        if rollout.replay.saw_creation(pod) and pod.first.controller == rollout.owner.uid:
            yield from _misplaced(rollout, pod)
            yield from _nodes_surging(rollout, pod)


def _replica_sets(rollout: Rollout) -> Iterator[Finding]:
    """A Deployment's surge bounds the specs of its ReplicaSets, and not the pods that linger."""
    replay, owner = rollout.replay, rollout.owner
    sets = {life.uid: life for life in replay.dependents(owner, ReplicaSet)}
    sizes = {
        life.uid: life.state.map(lambda rs: rs.replicas if rs and rs.controller == owner.uid else 0)
        for life in sets.values()
    }
    for uid, steps in sizes.items():
        for t, _, size in steps.pieces(replay.start + TICK):
            adopted = (
                before := replay.lives[uid].state.before(t)
            ) and before.controller != owner.uid
            specs = rollout.specs(t)
            if (
                size <= steps.before(t)
                or adopted
                or sets[uid].as_of(t).scaled_by_hand
                or any(s.strategy != "RollingUpdate" for s in specs)
            ):
                continue
            others = (min(rollout.lag.views(other, t)) for u, other in sizes.items() if u != uid)
            total = size + sum(others)
            limits = [s.replicas + scaled(s.max_surge, s.replicas, up=True) for s in specs]
            if limits and total > max(limits):
                text = (
                    f"its ReplicaSets were scaled to {total} pods where {limits[-1]} was the limit"
                )
                yield about(owner, "budget", text, field="maxSurge", start=t)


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
        yield about(rollout.owner, "budget", text, field="maxSurge", start=t)
