from collections import defaultdict
from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, combine, stretches
from podtruth.model.counting import Between, Span, at_most
from podtruth.model.kinds.daemonset import DaemonSet, is_down, nodes_by_name
from podtruth.model.pods import owned


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    replay = case.replay
    nodes = replay.indexed(nodes_by_name)
    unavailable, on_dead_nodes = defaultdict(list), []
    for a, b, pod in owned(owner, replay, Pod):
        if not (pod.ready and pod.active):
            node = pod.node or pod.aimed_at
            unavailable[node].append(Span(a, b, pod.name))
            died = nodes[node].first(is_down, a) if node in nodes else FOREVER
            on_dead_nodes.append(Span(died, b, pod.name))
    if not any((dead := at_most(on_dead_nodes)).values):
        return
    used = at_most(
        Span(a, b, node) for node, pods in unavailable.items() for a, b in stretches(at_most(pods))
    )

    def waits(
        spec: DaemonSet | None, dead: int, used: int, wanted: Between, served: Between
    ) -> bool:
        if not (spec and dead) or spec.strategy != "RollingUpdate" or spec.surges:
            return False
        # It still has to give every other node a pod.
        return served == wanted and used >= spec.may_be_unavailable(wanted.low)

    fields = case.fields(owner)
    counts = (fields[f].truth.steps for f in ("desiredNumberScheduled", "currentNumberScheduled"))
    for a, b in stretches(combine(waits, owner.state, dead, used, *counts)):
        yield Excuse(a, b)


BUG = Bug(
    title="A node that is down uses up a DaemonSet's maxUnavailable, and stops its update",
    harm="The healthy nodes do not get the update while that node is down.",
    cause="The pod of a node that is down counts against maxUnavailable, and never finishes "
    "stopping. Upstream declined to skip such nodes: it may be the new pod that took the "
    "node down.",
    function=Function("rollingUpdate", "pkg/controller/daemon/update.go"),
    status="by-design",
    url=pull(117658),
    related=(issue(117204),),
    workaround="Delete the Node, or set maxUnavailable above the number of nodes that are down.",
    symptoms=(Symptom("progress", "DaemonSet"),),
    excuses=excuses,
)
