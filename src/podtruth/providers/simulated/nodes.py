"""Simulated Node objects, and the heartbeats that keep them Ready."""

import time

from podtruth.history.selectors import Json
from podtruth.kube.client import STRATEGIC, Api, ApiError
from podtruth.kube.resources import path_of
from podtruth.providers.simulated.timestamps import micro_timestamp, timestamp
from podtruth.versions import Version

SIMULATED = "podtruth.dev/simulated"
HEARTBEAT_SECONDS = 10
LEASE_SECONDS = 40
LEASE_NAMESPACE = "kube-node-lease"
ZONES = ("zone-a", "zone-b", "zone-c")
CAPACITY = {"cpu": "256", "memory": "1Ti", "ephemeral-storage": "10Ti", "pods": "1000"}


def register_nodes(api: Api, count: int, version: Version) -> None:
    for index in range(count):
        api.create(path_of("Node"), simulated_node(f"node-{index + 1}", index, version))


def simulated_node(name: str, index: int, version: Version) -> Json:
    labels = {
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        # Without these the node controller adds them, and that wakes every DaemonSet.
        "beta.kubernetes.io/os": "linux",
        "beta.kubernetes.io/arch": "amd64",
        "topology.kubernetes.io/zone": ZONES[index % len(ZONES)],
        SIMULATED: "true",
    }
    metadata = {"name": name, "labels": labels}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata, "status": _status(version)}


def unreported(node: Json) -> bool:
    """True of a node added with no status, and of one given up on while the machine slept."""
    conditions = node.get("status", {}).get("conditions") or ()
    return not any(c["type"] == "Ready" and c["status"] != "Unknown" for c in conditions)


def heartbeat(api: Api, node: Json, version: Version) -> None:
    name = node["metadata"]["name"]
    if unreported(node):
        status = _status(version)
        status |= {k: v for k in ("capacity", "allocatable") if (v := node["status"].get(k))}
        api.patch(path_of("Node", None, name, "status"), {"status": status}, STRATEGIC)
    owner = {"apiVersion": "v1", "kind": "Node", "name": name, "uid": node["metadata"]["uid"]}
    lease = {
        "metadata": {"name": name, "ownerReferences": [owner]},
        "spec": {
            "holderIdentity": name,
            "leaseDurationSeconds": LEASE_SECONDS,
            "renewTime": micro_timestamp(time.time()),
        },
    }
    try:
        api.patch(path_of("Lease", LEASE_NAMESPACE, name), lease)
    except ApiError as error:
        if error.status != 404:
            raise
        api.create(path_of("Lease", LEASE_NAMESPACE), lease)


def _status(version: Version) -> Json:
    now = timestamp(time.time())
    healthy = {
        "Ready": "True",
        "MemoryPressure": "False",
        "DiskPressure": "False",
        "PIDPressure": "False",
    }
    return {
        "capacity": CAPACITY,
        "allocatable": CAPACITY,
        "nodeInfo": {
            "kubeletVersion": f"v{version}",
            "containerRuntimeVersion": "simulated://podtruth",
            "operatingSystem": "linux",
            "architecture": "amd64",
        },
        "conditions": [
            {
                "type": kind,
                "status": status,
                "reason": "Simulated",
                "message": "podtruth simulates this node",
                "lastHeartbeatTime": now,
                "lastTransitionTime": now,
            }
            for kind, status in healthy.items()
        ],
    }
