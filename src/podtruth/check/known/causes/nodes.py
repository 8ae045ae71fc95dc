"""What the node of a pod said about itself."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.history.objects import Node, Pod
from podtruth.history.replay import Life


def node_states(case: Case, pod: Life[Pod]) -> Iterator[tuple[float, float, str, str]]:
    """Each (from, until, Ready, what Ready was before), where empty is not known."""
    for node in case.replay.of_kind(Node):
        if node.name == pod.last.node:
            states = node.state.map(lambda n: n.ready if n else "")
            yield from ((a, b, state, states.before(a)) for a, b, state in states.pieces(node.born))
