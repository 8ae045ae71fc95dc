"""A node that suits its pod again needs no create and no delete, so it wakes no DaemonSet."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.node_changes import has_pod, missed_node
from podtruth.check.known.entry import Bug, Excuse, issue, pull, wrong
from podtruth.history.objects import Node
from podtruth.history.replay import Life
from podtruth.history.selectors import eligible
from podtruth.model.kinds.daemonset import DaemonSet


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    replay = case.replay
    served = {pod.last.node for pod in case.pods(owner)}
    for life in (node for node in replay.of_kind(Node) if node.name in served):
        for t, _, node in life.versions(max(owner.born, replay.start)):
            spec, before = owner.as_of(t), life.state.before(t)
            if not eligible(node, spec.placement):
                continue
            if t == replay.start:  # a taint may have gone just before we looked
                was_tainted = spec.reported("numberMisscheduled") > 0
            else:
                was_tainted = bool(before and not eligible(before, spec.placement))
            if was_tainted and has_pod(case, owner, node.name, t):
                yield from missed_node(case, owner, life, t)


BUG = Bug(
    title="A DaemonSet calls a pod misscheduled after its node's taint is removed",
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
