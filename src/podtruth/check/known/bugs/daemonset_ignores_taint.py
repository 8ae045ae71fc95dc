"""A node's change wakes a DaemonSet only if a pod must be created or deleted there."""

from collections.abc import Iterator

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.causes.wakes import asleep_until
from podtruth.check.known.entry import Bug, Excuse, issue, pull, source, wrong
from podtruth.history.objects import Node
from podtruth.history.replay import Life
from podtruth.history.selectors import eligible
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.daemonset import DaemonSet


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    replay = case.replay
    for life in replay.of_kind(Node):
        for t, _, node in life.versions(owner.born if replay.saw_creation(owner) else -FOREVER):
            t = max(t, replay.start)
            where, before = owner.as_of(t).placement, life.state.before(t)
            if t == replay.start:  # its taints may have come just before we looked
                before = replace(node, taints=())
            if not (before and eligible(before, where)) or eligible(node, where):
                continue
            if before.labels == node.labels and not _must_delete(case, owner, node, t):
                yield from standstill(case, owner, t, asleep_until(case, owner, t))


def _must_delete(case: Case, owner: Life[DaemonSet], node: Node, t: float) -> bool:
    evicting = replace(node, taints=tuple(x for x in node.taints if x.effect == "NoExecute"))
    served = any((pod := life.state.at(t)) and pod.node == node.name for life in case.pods(owner))
    return served and not eligible(evicting, owner.as_of(t).placement)


BUG = Bug(
    title="A DaemonSet's status ignores a new taint that evicts none of its pods",
    status="unreported",
    related=(issue(132459), pull(132477), source("daemon/daemon_controller.go")),
    introduced=("1.33.0",),
    workaround="Change any annotation of the DaemonSet, which wakes the controller.",
    symptoms=wrong(
        "DaemonSet",
        high="desiredNumberScheduled currentNumberScheduled updatedNumberScheduled numberReady "
        "numberAvailable numberUnavailable",
        low="numberMisscheduled",
    ),
    excuses=excuses,
    circumstance="node-tainted",
)
