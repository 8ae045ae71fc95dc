"""`node-ready`: a pod stayed Ready on a node that was not, and so went on getting traffic."""

from collections import defaultdict
from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.graces.rate_limit import CLIENT_RATE
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Node, Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import TICK, combine
from podtruth.model.lag import Cause, always

# The node controller looks this often: --node-monitor-period.
MONITOR_SECONDS = 5.0
# A kubelet that is back may tell of its pods this long before its node: nodeStatusUpdateFrequency.
REPORT_SECONDS = 10.0
# Marking a pod takes a write and an Event, at the client's rate limit (MarkPodsNotReady).
MARKS_A_SECOND = CLIENT_RATE / 2


def check(case: Case, pod: Life[Pod]) -> Iterator[Finding]:
    replay, (nodes, stranded) = case.replay, case.once(_unready_nodes)
    for node in nodes.get(pod.last.node, ()):
        unready = node.state.map(_unready)
        wrong = combine(lambda p, bad: bool(p and p.ready and bad), pod.state, unready)
        for a, b, holds in wrong.pieces(replay.start, replay.end):
            wait = REPORT_SECONDS if unready.before(a) and a > replay.start else MONITOR_SECONDS
            lag = case.lag(pod).with_graces(
                always(Cause.NODE_MONITOR, wait),
                always(Cause.RATE_LIMIT, stranded / MARKS_A_SECOND),
            )
            if holds and lag.is_late(a, b):
                said = (version.ready for version in node.state.during(a, b - TICK) if version)
                state = " and then ".join(dict.fromkeys(said))
                yield about(
                    pod,
                    "node-ready",
                    f"it was Ready while its node {node.name} had Ready={state}",
                    field="Ready",
                    involves=(node.name,),
                    excess=lag.excess(a, b),
                    **lasting(replay, pod, a, b),
                )


def _unready_nodes(replay: Replay) -> tuple[dict[str, list[Life[Node]]], int]:
    """Those that were ever not Ready, by name, and how many pods were on them."""
    nodes = defaultdict(list)
    for life in replay.of_kind(Node):
        if any(map(_unready, life.state.values)):
            nodes[life.name].append(life)
    return nodes, sum(pod.last.node in nodes for pod in replay.of_kind(Pod))


def _unready(node: Node | None) -> bool:
    return bool(node and node.ready not in ("", "True"))


RULE = Rule(check, Sort.STALL, "A pod should not stay Ready on a node that is not.", about=Pod)
