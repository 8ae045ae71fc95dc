"""Bugs in how a DaemonSet updates its pods and follows its nodes."""

from podtruth.history.objects import Node, Workload
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.known.circumstances.caps import Caps
from podtruth.known.circumstances.pods import next_wake, pods_at
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.truth.pods import owns


def broken_pod_replaced(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """An outdated pod that is already unavailable is replaced without being counted as such."""
    budget = case.replay.budget
    uncounted = any(
        abs(life.deleted - finding.start) < budget
        and (pod := life.state.before(life.deleted))
        and not pod.ready
        for life in case.pods(owner)
    )
    return Caps(0, FOREVER) if uncounted else None


def surge_beside_a_stray(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """Every node with an old pod gets a surge pod, without asking whether it is still eligible."""
    pods = pods_at(case, owner, finding.start)
    places = [pod.node or pod.aimed_at for pod in pods]
    doubled = owner.as_of(finding.start).max_surge and len(set(places)) < len(places)
    strays = case.fields(owner)["numberMisscheduled"].truth.steps.at(finding.start).low
    return Caps(0, FOREVER) if doubled and strays else None


def node_tainted(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """A taint wakes the controller only if it must delete a pod: NoExecute, where there is one."""
    served = {pod.node for pod in pods_at(case, owner, finding.at) if owns(owner.first, pod)}

    def barriers(node: Node | None) -> int:
        if node is None:
            return 0
        unheeded = ("NoSchedule",) if node.name in served else ("NoSchedule", "NoExecute")
        return sum(taint.effect in unheeded for taint in node.taints)

    by_nodes_alone = finding.field in ("desiredNumberScheduled", "numberUnavailable")
    tainted = sum(
        (by_nodes_alone or life.name in served)
        and barriers(life.state.at(finding.at)) > barriers(life.state.before(finding.start))
        for life in case.replay.of_kind(Node)
    )
    # A sync that comes within the budget may read its nodes from before the taint.
    woken = next_wake(case, owner, finding.start + case.replay.budget)
    return Caps(tainted, woken - finding.start + case.replay.budget) if tainted else None
