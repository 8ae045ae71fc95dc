"""Learning which feature gates a user's cluster has, where it tells."""

import re
from collections.abc import Mapping

from podtruth.features import GATES, enabled, shown_by_objects
from podtruth.history.selectors import Json
from podtruth.kube.client import Api, ApiError, transport_errors
from podtruth.kube.resources import path_of
from podtruth.versions import Version

_CONTROLLERS, _SERVER = "kube-controller-manager", "kube-apiserver"
_HAS_METRIC = Version(1, 26)
_METRIC = re.compile(r'^kubernetes_feature_enabled\{name="(\w+)"[^}]*\} ([01])$', re.MULTILINE)
_FLAG = re.compile(r"""--feature[-_]gates[= ]["']?([\w=,]+)""")
_TRUE = ("1", "t", "true")  # as Go parses a boolean
_METRICS_SECONDS = 5.0


def learn_gates(api: Api, version: str, declared: Mapping[str, bool]) -> dict[str, bool]:
    """The gates to judge by: those that the user declared, and those that the cluster has set.

    A feature works only if the API server and the controller manager both have it on. Where only
    one of them tells, the other is taken to be the same.
    """
    release = Version.parse(version)
    told = _flags(api, release)
    if release >= _HAS_METRIC:
        told.append(_metrics(api))
    learned = {}
    for gate in GATES:
        if answers := [gates[gate] for gates in told if gate in gates]:
            on = all(answers)
            # A default is left out, since an upgrade in the middle of a watch may change it.
            if on != enabled(gate, release, {}) or shown_by_objects(gate, release):
                learned[gate] = on
    return learned | dict(declared)


def _metrics(api: Api) -> dict[str, bool]:
    """The API server's own gates."""
    try:
        with transport_errors():
            text = api.open("GET", "/metrics", read_seconds=_METRICS_SECONDS).data
    except ApiError:
        return {}
    return {name: on == "1" for name, on in _METRIC.findall(text.decode(errors="replace"))}


def _flags(api: Api, release: Version) -> list[dict[str, bool]]:
    """Those of each pod of the control plane, as kubeadm, kind and minikube label them."""
    selector = f"component in ({_CONTROLLERS},{_SERVER})"
    try:
        pods = api.list(path_of("Pod", "kube-system"), labelSelector=selector).items
    except ApiError:
        return []
    return [_gates_of(pod, release) for pod in pods]


def _gates_of(pod: Json, release: Version) -> dict[str, bool]:
    words = [
        word
        for container in pod["spec"]["containers"]
        for word in (*(container.get("command") or ()), *(container.get("args") or ()))
    ]
    line = " ".join(words)
    settings = [one.partition("=") for flag in _FLAG.findall(line) for one in flag.split(",")]
    gates = {name: value.lower() in _TRUE for name, _, value in settings}
    # What is not set has its default, unless a whole stage is set, or the flags are out of sight.
    stages = gates.keys() & {"AllAlpha", "AllBeta"}
    unread = len(re.findall("--feature[-_]gates", line)) > len(_FLAG.findall(line))
    if stages or unread or "--" not in line:
        return gates
    return {gate: enabled(gate, release, gates) for gate in GATES}
