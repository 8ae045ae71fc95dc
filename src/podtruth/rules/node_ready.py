"""`node-ready`: a pod stayed Ready on a node that was not, and so went on getting traffic."""

from collections.abc import Iterator

from podtruth.history.objects import Node, Pod
from podtruth.history.replay import TICK
from podtruth.history.steps import combine
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding, Rule, about, outcome

MONITOR_SECONDS = 5.0  # the node controller looks this often
REPORT_SECONDS = 10.0  # a kubelet that is back may tell of its pods this long before its node
MARKS_A_SECOND = 10  # each pod takes a write and an Event


def check(case: Case) -> Iterator[Finding]:
    replay = case.replay
    nodes = ((life, life.state.map(_unready)) for life in replay.of_kind(Node))
    down = [(node, unready) for node, unready in nodes if any(unready.values)]
    names = {node.name for node, _ in down}
    pods = [life for life in replay.of_kind(Pod) if life.last.node in names]
    for node, unready in down:
        for pod in (life for life in pods if life.last.node == node.name):
            wrong = combine(lambda p, bad: bool(p and p.ready and bad), pod.state, unready)
            for a, b, holds in wrong.pieces(replay.start, replay.end):
                wait = REPORT_SECONDS if unready.before(a) and a > replay.start else MONITOR_SECONDS
                excess = b - a - case.budget(pod, a, b) - wait - len(pods) / MARKS_A_SECOND
                if holds and excess > 0:
                    said = (version.ready for version in node.state.during(a, b - TICK) if version)
                    state = " and then ".join(dict.fromkeys(said))
                    text = f"it was Ready while its node {node.name} had Ready={state}"
                    yield about(
                        pod,
                        "node-ready",
                        f"{text}, {outcome(b - a, b < replay.end)}",
                        field="Ready",
                        start=a,
                        seconds=b - a,
                        recovered=b < replay.end,
                        excess=excess,
                    )


def _unready(node: Node | None) -> bool:
    return bool(node and node.ready not in ("", "True"))


RULE = Rule(check, "A pod should not stay Ready on a node that is not.", whole=True, lasts=True)
