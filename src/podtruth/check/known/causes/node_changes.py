"""A change of one node that wakes no DaemonSet. Each count is then off by that node, at most."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.wakes import asleep_until, status_writes
from podtruth.check.known.entry import Excuse
from podtruth.history.objects import Node, Pod
from podtruth.history.replay import Life
from podtruth.history.selectors import eligible
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.daemonset import DaemonSet, pods_by_node


def has_pod(case: Case, owner: Life[DaemonSet], node: str, t: float) -> bool:
    """Only one that is bound counts, as in the controller's index of pods by node."""
    return any(pod.node == node for pod in _pods_for(case, owner, node, t))


def missed_node(case: Case, owner: Life[DaemonSet], node: Life[Node], t: float) -> Iterator[Excuse]:
    """Until the controller is woken, or shows that it has seen the change, or that is undone."""
    where = owner.as_of(t).placement
    suits = node.state.map(lambda it: it and eligible(it, where))
    undone = suits.first(lambda other: other is not None and other != suits.at(t), t)
    error = case.fields(owner)["desiredNumberScheduled"].error
    writes = case.replay.remembered(status_writes, owner)
    seen = min((write for write in writes if write > t and not error.at(write)), default=FOREVER)
    end = min(asleep_until(case, owner, t), undone, seen)

    fields = ["desiredNumberScheduled", "numberUnavailable"]
    if pods := _pods_for(case, owner, node.name, t):
        fields += ["currentNumberScheduled", "updatedNumberScheduled", "numberMisscheduled"]
    if any(pod.ready for pod in pods):
        fields += ["numberReady", "numberAvailable"]
    return (Excuse(t, end, about=node.name, field=field) for field in fields)


def _pods_for(case: Case, owner: Life[DaemonSet], node: str, t: float) -> list[Pod]:
    """As the last sync before a moment may have seen them."""
    states = case.replay.remembered(pods_by_node, owner).get(node, ())
    return [pod for state in states for pod in case.lag(owner).views(state, t) if pod]
