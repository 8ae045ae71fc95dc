from collections.abc import Iterator
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Direction, Excuse, Function, issue, wrong
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, combine
from podtruth.model.kinds.daemonset import DaemonSet, pods_by_node, ranked, seniority, update_test
from podtruth.model.pods import deadline


class _Hidden(NamedTuple):
    """What a node's oldest pod hides of the others."""

    ready: bool = False
    available_until: float = -FOREVER  # it is Ready itself, and has yet to wait until then
    updated: int = 0  # the truth, less what the oldest pod gives


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    replay, lag = case.replay, case.lag(owner)
    is_updated = replay.remembered(update_test, owner)

    def hidden(spec: DaemonSet | None, *pods: Pod | None) -> _Hidden:
        there = ranked(*pods)
        if not spec or len(there) < 2:
            return _Hidden()
        oldest = min(there, key=seniority)
        others_ready = any(pod.ready for pod in there if pod is not oldest)
        return _Hidden(
            ready=others_ready and not oldest.ready,
            available_until=deadline(oldest, spec.min_ready, replay)[1]
            if others_ready
            else -FOREVER,
            updated=is_updated(there[0], spec) - is_updated(oldest, spec),
        )

    for node, pods in pods_by_node(owner, replay).items():
        if len(pods) < 2:
            continue
        for a, b, it in combine(hidden, owner.state, *pods).pieces():
            # A write may come from a cache that still holds the old pod.
            excuse = Excuse(a, lag.due(b), about=node)
            if it.updated:
                direction: Direction = "low" if it.updated > 0 else "high"
                yield excuse._replace(field="updatedNumberScheduled", direction=direction)
            if it.ready:
                yield excuse._replace(field="numberReady")
            elif it.available_until > a:
                excuse = excuse._replace(end=lag.due(min(b, it.available_until)))
            else:
                continue
            yield excuse._replace(field="numberAvailable")
            yield excuse._replace(field="numberUnavailable")


BUG = Bug(
    title="Under maxSurge a DaemonSet counts a node by its old pod, until that has stopped",
    harm="A rollout looks unfinished, or a node looks unavailable, for as long as an old pod "
    "takes to stop.",
    cause="The oldest pod stands for its node until it is gone, though a newer one has taken over.",
    function=Function("updateDaemonSetStatus", "pkg/controller/daemon/daemon_controller.go"),
    status="reported",
    url=issue(122527),
    workaround="Count the pods that have no deletionTimestamp.",
    symptoms=wrong(
        "DaemonSet",
        low="numberReady numberAvailable",
        high="numberUnavailable",
        either="updatedNumberScheduled",
        rules="stale invented",
    ),
    excuses=excuses,
)
