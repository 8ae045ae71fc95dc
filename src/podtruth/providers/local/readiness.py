"""Waiting until every node takes pods."""

import time

from podtruth.errors import PodtruthError
from podtruth.history.selectors import Json
from podtruth.kube.client import Api, ApiError
from podtruth.kube.resources import path_of

READY_SECONDS = 180
POLL_SECONDS = 0.25
CONTROL_PLANE_TAINTS = ("node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master")


def await_nodes(api: Api, count: int, seconds: float = READY_SECONDS) -> list[str]:
    """Untaint the control plane, and return the nodes' names once all are Ready and untainted."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            nodes = api.list(path_of("Node")).items
            for node in nodes:
                _untaint(api, node)
            obstacles = [obstacle for node in nodes if (obstacle := _obstacle(node))]
            if len(nodes) != count:
                obstacles.append(f"there are {len(nodes)} nodes, not {count}")
            if not obstacles:
                api.get(path_of("ServiceAccount", "default", "default"))  # controllers are at work
                return [node["metadata"]["name"] for node in nodes]
        except ApiError as error:
            obstacles = [str(error)]
        if time.monotonic() > deadline:
            raise PodtruthError(
                f"The nodes did not all take pods within {seconds:g} s: {'; '.join(obstacles)}. "
                "Give the container engine more memory and CPU, or ask for fewer with --nodes."
            )
        time.sleep(POLL_SECONDS)


def unreadiness(node: Json) -> str | None:
    conditions = node.get("status", {}).get("conditions") or ()
    ready: Json = next((c for c in conditions if c["type"] == "Ready"), {})
    if ready.get("status") == "True":
        return None
    return f"{node['metadata']['name']} is not Ready ({ready.get('message', 'no status yet')})"


def _obstacle(node: Json) -> str | None:
    taints = ", ".join(taint["key"] for taint in node["spec"].get("taints") or ())
    return unreadiness(node) or (f"{node['metadata']['name']} has {taints}" if taints else None)


def _untaint(api: Api, node: Json) -> None:
    taints = node["spec"].get("taints") or []
    others = [taint for taint in taints if taint["key"] not in CONTROL_PLANE_TAINTS]
    if others != taints:
        # The list is replaced whole, so a stale write would bring back a not-ready taint.
        unchanged = {"resourceVersion": node["metadata"]["resourceVersion"]}
        api.patch(
            path_of("Node", name=node["metadata"]["name"]),
            {"metadata": unchanged, "spec": {"taints": others}},
        )
