"""Simulated nodes of a scenario's own.

They carry a taint that only this scenario's pods tolerate, so no other's pod lands on them. It is
NoExecute, or else a node's first taint of that sort would wake every DaemonSet in the cluster.
"""

import time

from podtruth.check.rules.progress.waits import Holdup
from podtruth.history import objects
from podtruth.history.marks import CLOCK_BEHIND, REJECT_PODS
from podtruth.history.records import Subject
from podtruth.history.selectors import Json
from podtruth.kube.client import STRATEGIC
from podtruth.kube.manifest.editing import merged
from podtruth.kube.resources import path_of
from podtruth.providers.simulated.nodes import SIMULATED, simulated_node
from podtruth.providers.simulated.timestamps import timestamp
from podtruth.providers.terms import LackingError
from podtruth.scenario.stage import Stage

POOL = "podtruth.dev/pool"
# The node controller's grace period is 40 s, or 50 s from 1.32, and it looks every 5 s.
LOST_SECONDS = 60.0


class Node:
    def __init__(self, stage: Stage, subject: Subject, taints: list[Json]) -> None:
        self._stage, self._subject, self._taints = stage, subject, taints
        self.name = subject.name
        self._path = path_of("Node", name=self.name)

    def taint(self, key: str, effect: str = "NoSchedule") -> None:
        self._taints = [*self._present_taints(), {"key": key, "effect": effect}]
        self._stage.act("taint", self._subject, spec={key: effect})
        self._stage.api.patch(self._path, {"spec": {"taints": self._taints}})
        self.await_taints()

    def untaint(self, key: str) -> None:
        self._taints = [taint for taint in self._present_taints() if taint["key"] != key]
        self._stage.act("untaint", self._subject, key=key)
        self._stage.api.patch(self._path, {"spec": {"taints": self._taints}})
        self.await_taints()

    def _present_taints(self) -> list[Json]:
        """kubectl may have set some. The node controller sets its own again."""
        taints = self._stage.api.get(self._path)["spec"].get("taints") or []
        return [taint for taint in taints if not taint["key"].startswith("node.kubernetes.io/")]

    def relabel(self, **labels: str | None) -> None:
        """None removes a label."""
        self._stage.act("relabel", self._subject, spec=labels)
        self._stage.wrote(self._stage.api.patch(self._path, {"metadata": {"labels": labels}}))

    def unready(self) -> None:
        """Have its kubelet report Ready=False, and go on reporting."""
        self._report("unready", "False")

    def ready(self) -> None:
        self._report("ready", "True")

    def _report(self, verb: str, status: str) -> None:
        stage, since = self._stage, timestamp(time.time())
        stage.act(verb, self._subject)
        ready = {"type": "Ready", "status": status, "lastTransitionTime": since}
        patch = {"status": {"conditions": [ready | {"lastHeartbeatTime": since}]}}
        stage.wrote(stage.api.patch(f"{self._path}/status", patch, STRATEGIC))

    def reject_pods(self) -> None:
        """Have its kubelet fail each new pod at admission, until `admit_pods()`."""
        self._annotate("reject_pods", {REJECT_PODS: "true"})

    def admit_pods(self) -> None:
        self._annotate("admit_pods", {REJECT_PODS: None})

    def _annotate(self, verb: str, notes: Json) -> None:
        self._stage.act(verb, self._subject)
        self._stage.wrote(self._stage.api.patch(self._path, {"metadata": {"annotations": notes}}))

    def lose(self) -> None:
        """Stop its kubelet without a word, and wait for the node controller to notice."""
        stage = self._stage
        stage.act("lose", self._subject)
        stage.api.patch(self._path, {"metadata": {"labels": {SIMULATED: None}}})
        due = stage.now() + LOST_SECONDS
        stage.wait(
            lambda: "node.kubernetes.io/unreachable" in self._keys(),
            f"{self.name} to be given up",
            self._subject,
            lambda: Holdup(moved=due),
        )

    def delete(self) -> None:
        """Remove it at once, as an autoscaler does. Its pods are collected about a minute later."""
        self._stage.act("remove", self._subject)
        self._stage.api.delete(self._path, self._subject.uid)
        self._stage.wait(lambda: not self._keys(), f"{self.name} to go")

    def await_taints(self) -> None:
        wanted = {taint["key"] for taint in self._taints}
        self._stage.wait(lambda: self._keys() == wanted, f"{self.name} to have its taints")

    def _keys(self) -> set[str]:
        nodes = self._stage.recorder.current(objects.Node)
        return {taint.key for node in nodes if node.name == self.name for taint in node.taints}


class NodePool:
    def __init__(self, stage: Stage) -> None:
        if not stage.terms.ours:
            raise LackingError("podtruth never adds or changes the nodes of an existing cluster")
        if stage.cluster.nodes != "simulated":
            raise LackingError("adding, tainting and losing nodes needs simulated ones")
        self._stage, self._count = stage, 0
        self.toleration = {"key": POOL, "value": stage.namespace}

    def template(self, *tolerating: str) -> Json:
        """A patch for a pod template, which puts its pods here, tolerating these taints too."""
        more = [{"key": key, "operator": "Exists"} for key in tolerating]
        selector = {POOL: self._stage.namespace}
        return {"spec": {"nodeSelector": selector, "tolerations": [self.toleration, *more]}}

    def add(self, count: int = 1, *, taint: str | None = None, behind: int = 0) -> list[Node]:
        """Have nodes join, and wait until they take pods. Their clocks are `behind` seconds."""
        stage, nodes = self._stage, []
        taints = [self.toleration | {"effect": "NoExecute"}]
        taints += [{"key": taint, "effect": "NoSchedule"}] if taint else []
        for _ in range(count):
            self._count += 1
            name = f"{stage.namespace}-{self._count}"
            raw = simulated_node(name, self._count, stage.header.cluster.controllers)
            marks = {"labels": {POOL: stage.namespace}, "annotations": {CLOCK_BEHIND: str(behind)}}
            own = {"metadata": marks, "spec": {"taints": taints}}
            stage.act("join", Subject("Node", name))
            nodes.append(Node(stage, stage.wrote(stage.create(merged(raw, own))), taints))
        for node in nodes:
            node.await_taints()
        return nodes
