"""`stray-pod`: a DaemonSet kept a pod on a node that rules it out, or two pods on one node."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.progress.overdue import overdue
from podtruth.history.objects import Node, Placement, Pod
from podtruth.history.replay import Life
from podtruth.history.steps import combine
from podtruth.model.kinds.daemonset import DaemonSet, may_stay, nodes_by_name, pods_by_node


def check(case: Case, owner: Life[DaemonSet]) -> Iterator[Finding | Unjudged]:
    replay = case.replay
    nodes = replay.indexed(nodes_by_name)
    specs = owner.state.map(lambda spec: spec and (spec.placement, spec.surges))
    for name, pods in pods_by_node(owner, replay).items():
        if name not in nodes:
            continue
        for a, b, step in combine(_owed, specs, nodes[name], *pods).pieces():
            if step:
                yield from overdue(
                    case, owner, "stray-pod", step, (a, b), behind_creates=False, involves=(name,)
                )


def _owed(spec: tuple[Placement, bool] | None, node: Node | None, *pods: Pod | None) -> str:
    staying = [pod for pod in pods if pod and not pod.deleting]
    if not (spec and node and staying):
        return ""
    where, surges = spec
    if not may_stay(node, where):
        # From 1.33 on, a node's change is matched only with the pods that are bound to it.
        bound = sorted(pod.name for pod in staying if pod.node)
        return f"delete {bound[0]}, which may not stay on {node.name}" if bound else ""
    # A surge has one old pod and one new one. A failed pod may wait out its back-off beside them.
    active = [pod for pod in staying if pod.active]
    allowed = min(2, len({pod.revision for pod in active})) if surges else 1
    if len(active) > allowed:
        return f"delete one of its {len(active)} pods on {node.name}"
    return ""


_PROMISE = "A DaemonSet should keep one pod on a node, and none where its template rules it out."
RULE = Rule(check, Sort.STALL, _PROMISE, about=DaemonSet)
