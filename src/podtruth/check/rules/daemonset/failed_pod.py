"""`failed-pod`: a DaemonSet kept a failed pod for longer than its back-off can have lasted."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.check.graces.disruptions import struck
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.daemonset.failures import (
    FORGOTTEN_AFTER,
    Failure,
    counted_since,
    failures_by_node,
)
from podtruth.check.rules.progress.overdue import overdue
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, stretches
from podtruth.model.kinds.daemonset import FIRST_BACKOFF, MAX_BACKOFF, DaemonSet, nodes_by_name
from podtruth.model.obstacles.refusals import refusals

# A sync within the delay sets a timer for the whole delay, and not for what is left of it
# (podsShouldBeOnNode in daemon_controller.go). So the pod may stay for nearly two of them.
DELAYS_TO_WAIT = 2


def check(case: Case, owner: Life[DaemonSet]) -> Iterator[Finding | Unjudged]:
    nodes = case.replay.indexed(nodes_by_name)
    for node, failures in case.replay.remembered(failures_by_node, owner).items():
        if node not in nodes:  # the controller leaves such a pod to the pod garbage collector
            continue
        for failure in failures:
            if not case.lag(owner).is_late(failure.t, failure.over):
                continue
            due, name = _due(case, owner, node, failure, failures), failure.pod.name
            for joined, left in stretches(nodes[node]):
                yield from overdue(
                    case,
                    owner,
                    "failed-pod",
                    f"delete {name}, which had failed, after its back-off",
                    (max(due, joined), min(failure.over, left)),
                    behind_creates=False,
                    pod=name,
                    involves=(node,),
                )


def _due(
    case: Case, owner: Life[DaemonSet], node: str, failure: Failure, failures: list[Failure]
) -> float:
    """The latest end of its back-off. All that may have been a try at a delete counts as one."""
    replay, since = case.replay, counted_since(owner, failure.t)
    tries = [other.over for other in failures if other is not failure]
    tries += (one.t for one in replay.remembered(refusals, owner) if not one.creates)
    tries += (fault.t for fault in struck(replay, owner))
    last, delay = -FOREVER, 0.0
    if since <= replay.start:
        last, delay = _last_unseen_try(case, owner, node), MAX_BACKOFF
    for t in sorted(t for t in tries if since < t < failure.over):
        if t - last > FORGOTTEN_AFTER:
            delay = 0
        last, delay = t, min(max(2 * delay, FIRST_BACKOFF), MAX_BACKOFF)
    return max(failure.t, last + DELAYS_TO_WAIT * delay)


def _last_unseen_try(case: Case, owner: Life[DaemonSet], node: str) -> float:
    """A node gets its pod only once the one before is deleted, unless the DaemonSet surges."""
    replay = case.replay
    if replay.saw_creation(owner):
        return -FOREVER
    pods = (life.first for life in case.pods(owner) if not replay.saw_creation(life))
    # A timestamp has whole seconds.
    made = [replay.local(pod.created + 1)[1] for pod in pods if pod.node == node]
    return replay.start if owner.first.surges else min(replay.start, max(made, default=FOREVER))


RULE = Rule(check, Sort.STALL, "A DaemonSet should replace a pod that failed.", about=DaemonSet)
