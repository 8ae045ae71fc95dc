"""Pods -> what each status field should have said. One file a kind, registered in KINDS."""

from collections.abc import Callable
from typing import Any, NamedTuple

from podtruth.history.replay import Life, Replay
from podtruth.truth import daemonset, deployment, replicaset, statefulset
from podtruth.truth.counting import Between, Truth


class Kind(NamedTuple):
    truth: Callable[[Life[Any], Replay], dict[str, Truth]]
    # The other kinds that must be readable for the truth to be known.
    reads: tuple[str, ...]
    # For a controller that counts other statuses rather than pods: what it can derive from them.
    derivable: Callable[[Life[Any], Replay, str, float, float], Between | None] | None = None


KINDS = {
    "ReplicaSet": Kind(replicaset.truth, ("Pod",)),
    "Deployment": Kind(deployment.truth, ("Pod", "ReplicaSet"), deployment.derivable),
    "StatefulSet": Kind(statefulset.truth, ("Pod", "ControllerRevision")),
    "DaemonSet": Kind(daemonset.truth, ("Pod", "ControllerRevision", "Node")),
}
