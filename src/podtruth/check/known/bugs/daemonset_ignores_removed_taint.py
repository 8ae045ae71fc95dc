from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.node_changes import has_pod, missed_node
from podtruth.check.known.causes.wakes import next_wake
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, wrong
from podtruth.history.objects import Node
from podtruth.history.replay import Life
from podtruth.history.selectors import eligible
from podtruth.model.kinds.daemonset import DaemonSet, pods_by_node


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    replay = case.replay
    served = replay.remembered(pods_by_node, owner)
    # Any node's taint may have gone just before we looked, but no more than its status counts.
    unseen = (
        0
        if replay.saw_creation(owner)
        else owner.as_of(replay.start).reported("numberMisscheduled")
    )
    if unseen:
        yield Excuse(replay.start, next_wake(case, owner, replay.start), unseen)
    for life in (node for node in replay.of_kind(Node) if node.name in served):
        for t, _, node in life.versions(max(owner.born, replay.start)):
            where, before = owner.as_of(t).placement, life.state.before(t)
            suits_again = before and eligible(node, where) and not eligible(before, where)
            if suits_again and has_pod(case, owner, node.name, t):
                yield from missed_node(case, owner, life, t)


BUG = Bug(
    title="A DaemonSet calls a pod misscheduled after its node's taint is removed",
    harm="An alert on numberMisscheduled goes on firing after the taint has gone.",
    cause="A node that suits its pod again needs no create and no delete, so it wakes no "
    "DaemonSet.",
    function=Function("syncNodeUpdate", "pkg/controller/daemon/daemon_controller.go"),
    status="reported",
    url=issue(132459),
    related=(pull(132477), pull(133749), pull(133992)),
    introduced=("1.33.0",),
    # The backports' releases are the latest that their dates allow. 1.34.3 was measured.
    fixed=("1.35.0", "1.34.2", "1.33.6"),
    workaround="Change any annotation of the DaemonSet, which wakes the controller.",
    symptoms=wrong(
        "DaemonSet",
        low="desiredNumberScheduled currentNumberScheduled updatedNumberScheduled numberReady "
        "numberAvailable numberUnavailable",
        high="numberMisscheduled",
    ),
    excuses=excuses,
)
