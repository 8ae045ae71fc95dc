from collections.abc import Iterator

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.known.bugs import daemonset_ignores_removed_taint
from podtruth.check.known.causes.node_changes import has_pod, missed_node
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, source, wrong
from podtruth.history.objects import Node
from podtruth.history.replay import Life
from podtruth.history.selectors import eligible
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.daemonset import DaemonSet, may_stay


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
            if before.labels == node.labels and not _wakes_it(case, owner, node, t):
                yield from missed_node(case, owner, life, t)


def _wakes_it(case: Case, owner: Life[DaemonSet], node: Node, t: float) -> bool:
    if not has_pod(case, owner, node.name, t):
        return False
    # Since the fix for a removed taint, any change does while a pod is counted as misscheduled.
    counted = all(
        s and s.reported("numberMisscheduled") for s in case.lag(owner).views(owner.state, t)
    )
    fixed = not daemonset_ignores_removed_taint.BUG.affects(case.replay.version)
    return (counted and fixed and t > case.replay.start) or not may_stay(
        node, owner.as_of(t).placement
    )


BUG = Bug(
    title="A DaemonSet's status ignores a new taint that evicts none of its pods",
    harm="numberMisscheduled stays too low, so no alert shows the pod on the tainted node. The "
    "counts then jump at some later, unrelated change.",
    cause="A node's change enqueues a DaemonSet only if a pod must be created or deleted there. "
    "A NoSchedule taint needs neither, though it changes the counts.",
    function=Function("syncNodeUpdate", "pkg/controller/daemon/daemon_controller.go"),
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
