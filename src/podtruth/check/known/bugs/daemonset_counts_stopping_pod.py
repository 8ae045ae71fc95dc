"""The oldest pod stands for its node until it is gone, though a newer one has taken over."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, issue, wrong
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import combine, stretches
from podtruth.model.kinds.daemonset import DaemonSet, pods_by_node, seniority


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    def hides(*pods: Pod | None) -> bool:
        there = list(filter(None, pods))
        return any(not pod.deleting for pod in there) and min(there, key=seniority).deleting

    for node, pods in pods_by_node(owner, case.replay).items():
        for a, b in stretches(combine(hides, *pods)) if len(pods) > 1 else ():
            # A write may come from a cache that still holds the old pod.
            yield Excuse(a, case.lag(owner).due(b), about=node)


BUG = Bug(
    title="Under maxSurge a DaemonSet counts a node by its old pod, until that has stopped",
    status="reported",
    url=issue(122527),
    workaround="Count the pods that have no deletionTimestamp.",
    symptoms=wrong(
        "DaemonSet",
        low="updatedNumberScheduled numberReady numberAvailable",
        high="numberUnavailable",
        rules="stale invented",
    ),
    excuses=excuses,
)
