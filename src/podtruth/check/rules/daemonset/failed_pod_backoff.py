"""`failed-pod-backoff`: a DaemonSet replaced a node's failed pods faster than its back-off allows.

A history does not show just when the controller began a delay. But the delays of failures in a row
add up, so each deletion is held to the earliest moment that all those before it leave.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.deleters import WHO_DELETED, Deleter
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.daemonset.failures import (
    FORGOTTEN_AFTER,
    Failure,
    counted_since,
    failures_by_node,
)
from podtruth.history.records import CONTROLLER_MANAGER, Crash, Fault, Upgrade, Wait
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.daemonset import (
    FIRST_BACKOFF,
    MAX_BACKOFF,
    DaemonSet,
    may_stay,
    update_test,
)
from podtruth.text import duration


def check(case: Case, owner: Life[DaemonSet]) -> Iterator[Finding | Unjudged]:
    for node, failures in case.replay.remembered(failures_by_node, owner).items():
        yield from _on_node(case, owner, node, failures)


def _on_node(
    case: Case, owner: Life[DaemonSet], node: str, failures: list[Failure]
) -> Iterator[Finding | Unjudged]:
    lag, restarts = case.lag(owner), case.once(_restarts)
    began, delay = -FOREVER, 0.0  # the least that the controller can have in its memory
    certain = True  # that every deletion in the row was the controller's
    for failure in failures:
        if not _deleted_for_failing(case, owner, failure):
            continue
        t, name = failure.over, failure.pod.name
        restarted = any(since <= t and began <= until for since, until in restarts)
        same_spec = counted_since(owner, t) < lag.oldest_view(began)
        if restarted or not same_spec or t - began > FORGOTTEN_AFTER:
            began, delay, certain = -FOREVER, 0, True
        certain = certain and case.deleters.of(failure.pod) is Deleter.CONTROLLER
        if t >= began + delay:
            began = max(began + delay, lag.oldest_view(t))
            delay = min(max(2 * delay, FIRST_BACKOFF), MAX_BACKOFF)
            continue
        if certain:
            text = f"{name} failed, and was deleted within its back-off of {duration(delay)}"
            yield about(owner, "failed-pod-backoff", text, pod=name, involves=(node,), start=t)
        else:
            yield Unjudged("failed-pod-backoff", owner, t, t, WHO_DELETED)
        began, delay = -FOREVER, 0


def _deleted_for_failing(case: Case, owner: Life[DaemonSet], failure: Failure) -> bool:
    """An update, or a node that no longer suits it, removes a failed pod with no back-off."""
    life, t, lag = failure.pod, failure.over, case.lag(owner)
    if t != life.deleted or t >= owner.deleted or not case.deleters.may_be_controller(life):
        return False
    is_updated = case.replay.remembered(update_test, owner)
    nodes = case.deleters.node_views(life.last, t, lag)
    return bool(nodes) and all(
        spec and node and is_updated(life.last, spec) and may_stay(node, spec.placement)
        for spec in lag.views(owner.state, t)
        for node in nodes
    )


def _restarts(replay: Replay) -> list[tuple[float, float]]:
    """Each stretch of time in which the controller manager may have lost its memory."""
    waits = (wait for wait in replay.records(Wait) if wait.subject == CONTROLLER_MANAGER)
    return [
        *((wait.since, wait.t) for wait in waits),
        *((fault.since, fault.t) for fault in replay.records(Fault)),
        *((upgrade.t, upgrade.t) for upgrade in replay.records(Upgrade)),
        *((crash.t, crash.t) for crash in replay.records(Crash)),
    ]


_PROMISE = "A DaemonSet should wait longer each time before it replaces a node's failed pod."
RULE = Rule(check, Sort.STEP, _PROMISE, about=DaemonSet)
