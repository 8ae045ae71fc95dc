from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.node_changes import missed_node
from podtruth.check.known.causes.wakes import next_wake
from podtruth.check.known.entry import Bug, Excuse, Function, issue, source, wrong
from podtruth.history.objects import Node
from podtruth.history.replay import Life
from podtruth.history.selectors import eligible
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.daemonset import DaemonSet


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    replay = case.replay
    nodes = replay.of_kind(Node)
    served = {pod.last.node for pod in case.pods(owner)}
    there = {""} | {node.name for node in nodes if node.born <= replay.start}
    for pod in case.pods(owner):
        if pod.born <= replay.start and (pod.first.node or pod.first.aimed_at) not in there:
            # Its node went just before we looked.
            until = next_wake(case, owner, replay.start)
            yield Excuse(replay.start, until, about=pod.name)
    for node in nodes:
        counted = node.name in served or eligible(node.last, owner.as_of(node.gone).placement)
        if owner.born < node.gone < FOREVER and counted:
            yield from missed_node(case, owner, node, node.gone)


BUG = Bug(
    title="A DaemonSet goes on counting a node that was deleted",
    harm="For about a minute the status counts a node and a Ready pod that no longer exist, "
    "which misleads monitoring and `kubectl rollout status`.",
    cause="The controller has handlers for a node that is added or updated, and none for one "
    "that is deleted. It syncs only when that node's pod is collected.",
    function=Function("NewDaemonSetsController", "pkg/controller/daemon/daemon_controller.go"),
    status="unreported",
    related=(issue(22545), source("daemon/daemon_controller.go")),
    workaround="Wait for the node's pod to be collected, which takes about a minute.",
    symptoms=wrong(
        "DaemonSet",
        high="desiredNumberScheduled currentNumberScheduled updatedNumberScheduled numberReady "
        "numberAvailable numberUnavailable numberMisscheduled",
    ),
    excuses=excuses,
)
