"""Noticing that a cluster has died under a run."""

import threading
import time
from contextlib import suppress

from podtruth.kube.client import Api, ApiError
from podtruth.kube.resources import path_of
from podtruth.providers.interface import failure_file
from podtruth.providers.local.readiness import unreadiness
from podtruth.providers.state import StateDir, write_private

POLL_SECONDS = 2
SILENCE_SECONDS = 5
REMEDY = "Check that the container engine is running, and has memory and CPU to spare."


class Monitor:
    def __init__(self, state: StateDir, nodes: list[str]) -> None:
        self._state, self._nodes = state, nodes
        self._restarts: dict[str, int] = {}
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="cluster monitor", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(POLL_SECONDS)  # a frozen server must not hold up its own removal

    def _watch(self) -> None:
        answered = time.monotonic()
        with Api(self._state.kubeconfig) as api:
            while True:
                try:
                    failure = self._lost_node(api) or self._restarted_component(api)
                    answered = time.monotonic()
                except ApiError as error:
                    silent = time.monotonic() - answered > SILENCE_SECONDS
                    failure = f"kube-apiserver stopped serving: {error}" if silent else None
                if failure and not self._stopped.is_set():
                    with suppress(OSError):  # a full disk may have room by the next round
                        message = f"{failure}. {REMEDY}"
                        write_private(failure_file(self._state.path), message.encode())
                        return
                if self._stopped.wait(POLL_SECONDS):
                    return

    def _lost_node(self, api: Api) -> str | None:
        nodes = api.list(path_of("Node")).items
        ours = (node for node in nodes if node["metadata"]["name"] in self._nodes)
        return next(filter(None, map(unreadiness, ours)), None)

    def _restarted_component(self, api: Api) -> str | None:
        """A restarted controller looks at everything afresh, which hides a missed wake-up."""
        pods = api.list(path_of("Pod", "kube-system"), labelSelector="tier=control-plane").items
        for pod in pods:
            for container in pod["status"].get("containerStatuses") or ():
                key, count = pod["metadata"]["name"], container["restartCount"]
                if count > self._restarts.setdefault(key, count):
                    return f"{container['name']} ended and was restarted"
        return None
