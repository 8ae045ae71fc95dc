"""How a scenario's orders reach a pod. This is all that differs between sorts of node."""

import secrets
from typing import Literal, Protocol

from podtruth.api.client import Api, Json
from podtruth.api.resources import path_of
from podtruth.clusters import steering as marks
from podtruth.history.objects import Pod
from podtruth.scenario.manifests import merged

Command = Literal["start", "crash", "fail", "succeed"]


class Steering(Protocol):
    # How long the scheduler and a kubelet may take over one step.
    patience: float

    def prepare(self, template: Json) -> Json:
        """Adapt a pod template, which carries its steering annotations, to these nodes."""

    def command(self, pod: Pod, command: Command) -> None: ...


class SimulatedSteering:
    patience = 30.0

    def __init__(self, api: Api) -> None:
        self._api = api

    def prepare(self, template: Json) -> Json:
        return template

    def command(self, pod: Pod, command: Command) -> None:
        annotations = {marks.COMMAND: f"{command}/{secrets.token_hex(4)}"}
        patch = {"metadata": {"uid": pod.uid, "annotations": annotations}}
        self._api.patch(path_of("Pod", pod.namespace, pod.name), patch)


def steerable(template: Json, *, ready: bool, started: bool, stop_seconds: int) -> Json:
    """A pod template whose pods wait to be told to start or to be Ready, or stop slowly."""
    annotations = {}
    if stop_seconds:
        annotations[marks.STOP_SECONDS] = str(stop_seconds)
    if not started:
        annotations[marks.HOLD_START] = "true"
    if annotations:
        template = merged(template, {"metadata": {"annotations": annotations}})
    gates = [g for g in template["spec"].get("readinessGates") or () if not is_ready_gate(g)]
    if not ready:
        gates.append({"conditionType": marks.READY_GATE})
    return merged(template, {"spec": {"readinessGates": gates or None}})


def is_ready_gate(gate: Json) -> bool:
    return bool(gate.get("conditionType") == marks.READY_GATE)
