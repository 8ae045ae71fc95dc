"""A DaemonSet's back-off for failed pods, as far as a history shows it.

The controller keeps a delay for each node and each `observedGeneration`. It deletes the first
failed pod at once. Each time that it tries to delete one, it starts the delay again: 1 s at first,
and then twice as long each time. A pod that fails within the delay stays until that is over. The
delay lives only in memory, and is forgotten after twice its longest value.
"""

from collections import defaultdict
from operator import attrgetter
from typing import NamedTuple

from podtruth.history.objects import Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.daemonset import MAX_BACKOFF, DaemonSet
from podtruth.model.pods import owns

FORGOTTEN_AFTER = 2 * MAX_BACKOFF  # hasExpired, in client-go's util/flowcontrol/backoff.go


class Failure(NamedTuple):
    t: float
    over: float  # when the pod was deleted, or released
    pod: Life[Pod]


def failures_by_node(owner: Life[DaemonSet], replay: Replay) -> dict[str, list[Failure]]:
    """Each in order of time. A pod that fails as it is being deleted is none of them."""

    def waits(pod: Pod | None) -> bool:
        return bool(pod and pod.phase == "Failed" and not pod.deleting and owns(owner.first, pod))

    found = defaultdict(list)
    for life in replay.dependents(owner, Pod):
        if (t := life.state.first(waits)) < FOREVER:
            over = life.state.first(lambda pod: not waits(pod), t)
            found[life.last.node or life.last.aimed_at].append(Failure(t, over, life))
    return {node: sorted(some, key=attrgetter("t")) for node, some in found.items()}


def counted_since(owner: Life[DaemonSet], t: float) -> float:
    """Since when the status had shown the `observedGeneration` that it had at a moment."""
    observed = owner.state.map(lambda spec: spec and spec.reported("observedGeneration"))
    return observed.last(lambda other: other != observed.at(t), t)
