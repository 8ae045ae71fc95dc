"""What kubectl really writes, as a proxy sees it.

A command's words do not say that: `delete -l` names no pod, and `drain` evicts. The rules need to
know, so that no controller is blamed for a deletion that a step asked for. And a write outside the
scenario's namespace must not reach a cluster on which other scenarios run.
"""

from contextlib import suppress
from pathlib import Path

from podtruth.history.objects import Node, Object
from podtruth.history.records import Request, Subject
from podtruth.history.selectors import Json
from podtruth.kube.client import ApiError
from podtruth.kube.resources import path_of
from podtruth.providers.faults.calls import Call, is_plural
from podtruth.providers.faults.proxy import Proxy, Trap
from podtruth.scenario.nodes import POOL
from podtruth.scenario.stage import Stage


class Writes:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.times: list[float] = []
        self.refused: list[Call] = []
        self.expected = 0  # how many recorded commands are running
        self._shared = False
        self._nodes: dict[str, Json] = {}  # as they were, where the cluster outlasts the scenario
        self._proxy = Proxy(stage.api, Path(stage.cluster.state_dir))
        self._proxy.trap = self._seen
        self.kubeconfig = self._proxy.kubeconfig(stage.namespace)

    def close(self) -> None:
        self._proxy.close()
        for name, before in self._nodes.items():
            with suppress(ApiError):
                now = self._stage.api.get(path := path_of("Node", name=name))
                labels = dict.fromkeys(now["metadata"]["labels"]) | before["metadata"]["labels"]
                spec = {key: before["spec"].get(key) for key in ("taints", "unschedulable")}
                self._stage.api.patch(path, {"metadata": {"labels": labels}, "spec": spec})

    def _seen(self, call: Call) -> Trap | None:
        stage = self._stage
        if not (call.namespace == stage.namespace or stage.own_cluster or self._is_in_pool(call)):
            if not stage.alone or stage.cluster.provider == "embedded":
                return Trap("refuse", lambda: self.refused.append(call))
            first = call.plural == "nodes" and call.name not in ("", *self._nodes)
            if first and (node := stage.api.find(path_of("Node", name=call.name))):
                self._nodes[call.name] = node
        self.times.append(stage.now())
        if not (self.expected or self._shared):  # another program of a script, such as helm
            self._shared = True
            stage.share()
        verb = "evict" if call.subresource == "eviction" else call.verb
        for one in stage.recorder.current(Object):
            named = call.name == one.name or (verb == "delete" and not call.name)
            here = one.namespace == call.namespace and is_plural(
                call.plural, one.kind.split(".")[0]
            )
            if named and here:
                asked = verb if verb in ("delete", "evict") else "edit"
                stage.record(Request(stage.now(), asked, Subject(one.kind, one.name, one.uid)))
        return None

    def _is_in_pool(self, call: Call) -> bool:
        pools = {node.name: node.labels.get(POOL) for node in self._stage.recorder.current(Node)}
        return call.plural == "nodes" and pools.get(call.name) == self._stage.namespace
