"""One kubelet for every simulated node: watches their pods, and writes what is due."""

import threading
import time
from dataclasses import dataclass

from podtruth.history.marks import CLOCK_BEHIND, REJECT_PODS
from podtruth.history.selectors import Json, dig
from podtruth.kube.client import STRATEGIC, Api, Listing
from podtruth.kube.resources import path_of
from podtruth.kube.watch import Watch
from podtruth.providers.simulated.lifecycle import Life, advance
from podtruth.providers.simulated.nodes import HEARTBEAT_SECONDS, SIMULATED, heartbeat, unreported
from podtruth.providers.simulated.status import status_patch
from podtruth.providers.simulated.workqueue import WorkQueue
from podtruth.versions import Version


@dataclass
class _Tracked:
    pod: Json
    life: Life
    removed: bool = False


class Kubelet:
    """Runs in threads of its own until the process ends."""

    def __init__(self, api: Api, version: Version) -> None:
        self._api, self._version = api, version
        self._lock = threading.Lock()
        self._nodes: dict[str, Json] = {}
        self._pods: dict[str, _Tracked] = {}
        self._node_queue = WorkQueue(self._sync_node, workers=2)
        self._pod_queue = WorkQueue(self._sync_pod, workers=16)

    def start(self) -> None:
        self._node_queue.start()
        self._pod_queue.start()
        Watch(
            self._api,
            path_of("Node"),
            on_list=self._on_nodes,
            on_change=self._on_node,
            labelSelector=f"{SIMULATED}=true",
        ).start()
        Watch(
            self._api,
            path_of("Pod"),
            on_list=self._on_pods,
            on_change=self._on_pod,
            fieldSelector="spec.nodeName!=",
        ).start()

    def _on_nodes(self, listing: Listing) -> None:
        for name in self._nodes.keys() - {node["metadata"]["name"] for node in listing.items}:
            del self._nodes[name]
        for node in listing.items:
            self._on_node(node, False)

    def _on_node(self, node: Json, gone: bool) -> None:
        name = node["metadata"]["name"]
        if gone:
            self._nodes.pop(name, None)
            return
        is_new = name not in self._nodes
        self._nodes[name] = node
        if is_new or unreported(node):
            self._node_queue.add(name)
        if is_new:
            with self._lock:
                for uid, tracked in self._pods.items():
                    if tracked.pod["spec"]["nodeName"] == name:
                        self._pod_queue.add(uid)

    def _sync_node(self, name: str) -> None:
        if node := self._nodes.get(name):
            heartbeat(self._api, node, self._version)
            self._node_queue.add(name, HEARTBEAT_SECONDS)

    def _on_pods(self, listing: Listing) -> None:
        with self._lock:
            for uid in self._pods.keys() - {pod["metadata"]["uid"] for pod in listing.items}:
                del self._pods[uid]
        for pod in listing.items:
            self._on_pod(pod, False)

    def _on_pod(self, pod: Json, gone: bool) -> None:
        uid = pod["metadata"]["uid"]
        with self._lock:
            if gone:
                self._pods.pop(uid, None)
                return
            tracked = self._pods.setdefault(uid, _Tracked(pod, Life(bound=time.time())))
        self._remember(tracked, pod)
        self._pod_queue.add(uid)

    def _remember(self, tracked: _Tracked, pod: Json) -> None:
        # The watch can trail the answer to our own write, and acting on it would repeat the write.
        with self._lock:
            if _revision(pod) > _revision(tracked.pod):
                tracked.pod = pod

    def _sync_pod(self, uid: str) -> None:
        tracked = self._pods.get(uid)
        if not tracked or tracked.pod["spec"]["nodeName"] not in self._nodes:
            return
        pod, now = tracked.pod, time.time()
        metadata = pod["metadata"]
        path = path_of("Pod", metadata["namespace"], metadata["name"])
        node = self._nodes.get(pod["spec"]["nodeName"], {})
        admits = dig(node, "metadata", "annotations", REJECT_PODS) != "true"
        tracked.life, wake = advance(tracked.life, pod, now, admits=admits)
        behind = dig(node, "metadata", "annotations", CLOCK_BEHIND) or ""
        clock = now - (int(behind[:6]) if behind.isdecimal() else 0)
        if status := status_patch(pod, tracked.life, clock, self._version):
            # The UID keeps this from landing on a successor of the same name.
            patch = {"metadata": {"uid": uid}, "status": status}
            self._remember(tracked, self._api.patch(f"{path}/status", patch, STRATEGIC))
        # With no grace left, only a finalizer holds the pod, and deleting it again does nothing.
        if tracked.life.end and metadata.get("deletionGracePeriodSeconds") and not tracked.removed:
            self._api.delete(path, uid, gracePeriodSeconds=0)
            tracked.removed = True
        if wake is not None:
            self._pod_queue.add(uid, wake - time.time())


def _revision(pod: Json) -> int:
    return int(pod["metadata"]["resourceVersion"])
