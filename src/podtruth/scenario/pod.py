"""The verbs of one pod. Each returns once its effect shows in the pod's status."""

import time
from collections.abc import Callable
from typing import Literal

from podtruth.check.rules.progress.waits import Holdup
from podtruth.errors import UsageError
from podtruth.history import objects
from podtruth.history.marks import PIN, READY_GATE
from podtruth.history.records import Subject
from podtruth.history.selectors import Json
from podtruth.kube.client import STRATEGIC, ApiError
from podtruth.kube.resources import path_of
from podtruth.providers.simulated.status import RESIZE_SINCE
from podtruth.providers.simulated.timestamps import timestamp
from podtruth.providers.terms import LackingError
from podtruth.scenario.stage import Stage
from podtruth.scenario.steering import Command, SimulatedSteering, is_ready_gate


class Pod:
    """One pod, by UID: its replacement of the same name is another."""

    def __init__(
        self, stage: Stage, version: objects.Pod, *, fleeting: bool = False, foreign: bool = False
    ) -> None:
        """A verb of a `fleeting` pod is over once the pod ends, whatever became of the verb.

        A `foreign` one is an operator's, which need not have podtruth's readiness gate.
        """
        self._foreign = foreign
        self._stage, self._last, self._fleeting = stage, version, fleeting
        self.name, self.uid = version.name, version.uid
        self._subject = Subject("Pod", self.name, self.uid)
        self._path = path_of("Pod", stage.namespace, self.name)

    def __repr__(self) -> str:
        return f"<Pod {self.name}>"

    def start(self) -> None:
        """Let a pod that was applied with `started=False` run."""
        self._command("start", "to run", lambda pod: pod.phase == "Running")

    def ready(self) -> None:
        """Make a pod that was applied with `ready=False` Ready."""
        self._gate("ready", True)

    def unready(self) -> None:
        self._gate("unready", False)

    def flicker(self) -> None:
        """Write that a Ready pod is not, and wait until its kubelet has put that right."""
        stage = self._stage
        stage.act("flicker", self._subject)
        status = {"conditions": [{"type": "Ready", "status": "False"}]}
        patch = {"metadata": {"uid": self.uid}, "status": status}
        stage.wrote(stage.api.patch(f"{self._path}/status", patch, STRATEGIC))
        self._await("to be Ready again", lambda pod: pod.ready)

    def crash(self) -> None:
        """Make the container exit with an error, and wait until it has been restarted."""
        restarts = self._current().restarts
        self._command("crash", "to restart", lambda pod: pod.restarts > restarts or pod.terminal)

    def fail(self, *, after: int = 0) -> None:
        """Have it fail, so many seconds from now.

        A simulated kubelet is told by a write to the pod, which wakes its controller. With `after`,
        that is long over when the pod fails.
        """
        stage = self._stage
        early = after and stage.cluster.nodes == "simulated"
        if early:
            SimulatedSteering(stage.api).command(self._current(), "fail", after)
        stage.watch_until(stage.now() + after - 0.1)
        stage.act("fail", self._subject)
        if not early:
            stage.steering.command(self._current(), "fail")
        self._await("to fail", lambda pod: pod.phase == "Failed", or_gone=True)

    def succeed(self) -> None:
        self._command("succeed", "to succeed", lambda pod: pod.phase == "Succeeded")

    def set_phase(self, phase: str) -> None:
        """Write the phase of a pod that has ended, as the pod garbage collector may."""
        stage = self._stage
        stage.act("set_phase", self._subject, spec={"phase": phase})
        patch = {"metadata": {"uid": self.uid}, "status": {"phase": phase}}
        stage.wrote(stage.api.patch(f"{self._path}/status", patch, STRATEGIC))

    def touch(self) -> None:
        """Write to the pod without changing anything that matters, which wakes its controller."""
        self._stage.act("touch", self._subject)
        annotations = {"podtruth.dev/touched": str(self._stage.now())}
        self._stage.api.patch(
            self._path, {"metadata": {"uid": self.uid, "annotations": annotations}}
        )

    def delete(self, *, force: bool = False) -> None:
        """Ask for the pod's deletion. It may still be terminating when this returns.

        With `force` it gets no grace period, so it goes without its kubelet's last word.
        """
        options = {"gracePeriodSeconds": 0} if force else {}
        self._stage.act("delete", self._subject, **options)
        self._stage.api.delete(self._path, self.uid, **options)
        self._await("to be marked for deletion", lambda pod: pod.deleting, or_gone=True)

    def read(self) -> Json:
        """The whole pod, as the API server has it now. Empty if it has gone."""
        return self._stage.api.find(self._path) or {}

    def evict(self) -> bool:
        """Ask for the pod's eviction, and return whether its disruption budget allowed it."""
        stage = self._stage
        stage.act("evict", self._subject)
        eviction = {
            "apiVersion": "policy/v1"
            if stage.header.cluster.controllers >= (1, 22)
            else "policy/v1beta1",
            "kind": "Eviction",
            "metadata": {"name": self.name},
            "deleteOptions": {"preconditions": {"uid": self.uid}},
        }
        try:
            stage.api.open("POST", f"{self._path}/eviction", eviction).drain_conn()
        except ApiError as error:
            if error.status == 429 and "disruption budget" in str(error):
                return False
            raise
        self._await("to be marked for deletion", lambda pod: pod.deleting, or_gone=True)
        return True

    def relabel(self, **labels: str | None) -> None:
        """None removes a label."""
        stage = self._stage
        stage.act("relabel", self._subject, spec=labels)
        patch = {"metadata": {"uid": self.uid, "labels": labels}}
        stage.ledger.add(self._path, self.uid)  # its owner may let go of it
        stage.wrote(stage.api.patch(self._path, patch))

    def orphan(self, **labels: str | None) -> None:
        """Remove its owner references, and change these labels in the same write."""
        stage = self._stage
        stage.act("orphan", self._subject, spec=labels)
        stage.ledger.add(self._path, self.uid)
        patch = {"metadata": {"uid": self.uid, "ownerReferences": None, "labels": labels}}
        stage.wrote(stage.api.patch(self._path, patch))

    def resize(self, cpu: str) -> None:
        """Change in place what its first container requests."""
        stage = self._stage
        if stage.header.cluster.controllers < RESIZE_SINCE:
            raise LackingError(f"resize() needs Kubernetes {RESIZE_SINCE}")
        name = stage.api.get(self._path)["spec"]["containers"][0]["name"]
        spec = {"containers": [{"name": name, "resources": {"requests": {"cpu": cpu}}}]}
        stage.act("resize", self._subject, spec=spec)
        patch = {"metadata": {"uid": self.uid}, "spec": spec}
        stage.wrote(stage.api.patch(f"{self._path}/resize", patch, STRATEGIC))

    def limit(self, seconds: int) -> None:
        """Set its activeDeadlineSeconds, which puts it in the quota scope Terminating."""
        stage, spec = self._stage, {"activeDeadlineSeconds": seconds}
        stage.act("limit", self._subject, spec=spec)
        stage.wrote(stage.api.patch(self._path, {"metadata": {"uid": self.uid}, "spec": spec}))

    def pin(self) -> None:
        """Add a finalizer, so that the pod outlasts its deletion until the scenario is over."""
        stage = self._stage
        if not stage.terms.ours:
            raise LackingError("podtruth sets no finalizer on an existing cluster")
        stage.act("pin", self._subject)
        stage.api.patch(self._path, {"metadata": {"uid": self.uid, "finalizers": [PIN]}}, STRATEGIC)

    def unpin(self) -> None:
        self._stage.act("unpin", self._subject)
        patch = {"metadata": {"uid": self.uid, "$deleteFromPrimitiveList/finalizers": [PIN]}}
        self._stage.api.patch(self._path, patch, STRATEGIC)

    def wait_until_running(self) -> None:
        self._await("to run", lambda pod: pod.phase == "Running" or pod.deleting, or_gone=True)

    def wait_until_gone(self) -> None:
        self._await("to go", lambda _: False, or_gone=True, pods={"total": 0})

    def _find(self) -> objects.Pod | None:
        pods = self._stage.recorder.current(objects.Pod)
        return next((pod for pod in pods if pod.uid == self.uid), None)

    def _current(self) -> objects.Pod:
        self._last = self._find() or self._last
        return self._last

    def _gate(self, verb: Literal["ready", "unready"], ready: bool) -> None:
        gates = self._stage.api.get(self._path)["spec"].get("readinessGates") or ()
        if not any(is_ready_gate(gate) for gate in gates):
            if self._foreign:
                self._command(verb, f"to be {verb}", lambda pod: pod.ready == ready)
            if self._foreign or self._fleeting:
                return
            raise UsageError(f"{verb}() needs pods that were applied with ready=False.")
        self._stage.act(verb, self._subject)
        since = timestamp(time.time())
        condition = {"type": READY_GATE, "status": str(ready), "lastTransitionTime": since}
        patch = {"metadata": {"uid": self.uid}, "status": {"conditions": [condition]}}
        self._stage.api.patch(f"{self._path}/status", patch, STRATEGIC)
        self._await(f"to be {verb}", lambda pod: pod.ready == ready)

    def _command(self, command: Command, what: str, done: Callable[[objects.Pod], bool]) -> None:
        self._stage.act(command, self._subject)
        self._stage.steering.command(self._current(), command)
        # A controller may remove a finished pod before we see it finish.
        self._await(what, done, or_gone=command == "succeed")

    def _await(
        self,
        what: str,
        done: Callable[[objects.Pod], bool],
        *,
        or_gone: bool = False,
        pods: dict[str, int] | None = None,
    ) -> None:
        first_seen: dict[object, float] = {}

        def reached() -> bool:
            pod = self._find()
            if self._fleeting and not (pod and pod.active):
                return True
            return or_gone if pod is None else done(pod)

        def holdup() -> Holdup:
            pod = self._find()
            moved = first_seen.setdefault(pod and pod.version, self._stage.now())
            return Holdup(f"it is {pod.state if pod else 'gone'}", moved=moved)

        self._stage.wait(reached, f"{self.name} {what}", self._subject, holdup, pods)
