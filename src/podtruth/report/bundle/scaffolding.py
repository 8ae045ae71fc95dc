"""Taking out of a scenario's steps what only podtruth needed.

Its pods run a shell that obeys signals, under the strictest security context, and a cell of the
grid has a budget, a quota and a Service beside its workload. A reader should see one of these only
if a step or the finding needs it.
"""

import json
from functools import cache
from typing import Any

from podtruth.check.finding import Finding
from podtruth.history.marks import HOLD_START, PIN, READY_GATE, STOP_SECONDS, UPDATE_LABEL
from podtruth.history.objects import Pod, Workload
from podtruth.history.records import Action, Cell, Wait
from podtruth.history.replay import Replay
from podtruth.history.selectors import Json
from podtruth.kube.manifest.editing import stock
from podtruth.report.bundle.manifests import applied

POOL = "podtruth.dev/pool"
IDLE_IMAGE = "registry.k8s.io/pause:3.10"
# What a step still needs gets a name that does not suggest that podtruth has to be installed.
PLAIN_NAMES = {
    UPDATE_LABEL: "update",
    POOL: "pool",
    READY_GATE: "example.com/ready",
    PIN: "example.com/hold",
}
_NEIGHBOURS = {
    "PodDisruptionBudget": ("PodDisruptionBudget",),
    "ResourceQuota": ("ResourceQuota",),
    "Service": ("Service", "Endpoints", "EndpointSlice"),
}


def needed_records(replay: Replay, end: float, finding: Finding | None) -> list[Action | Wait]:
    """Up to the last action before a moment. What follows that action is the bug, or its fix."""
    set_up, begun = cell_gap(replay, end)
    actions = [a for a in replay.records(Action) if a.t <= end and not set_up < a.t < begun]
    spare = _spare_neighbours(replay, actions, set_up, finding) if finding and set_up else set()
    actions = [action for action in actions if action.subject.kind not in spare]
    if HOLD_START not in json.dumps([action.detail for action in actions], default=str):
        # A pod that nothing holds starts by itself.
        actions = [a for a in actions if (a.verb, a.subject.kind) != ("start", "Pod")]
    while actions and actions[-1].detail.get("waits"):
        actions.pop()
    waits = [
        wait
        for wait in replay.records(Wait)
        if wait.met and actions and wait.t < actions[-1].t and not set_up < wait.t < begun
        if not (wait.subject and wait.subject.kind in spare)
    ]
    records: list[Action | Wait] = [*actions, *waits]
    return sorted(records, key=lambda record: record.t)


def cell_gap(replay: Replay, end: float) -> tuple[float, float]:
    """A cell of the grid needs the set-up, and none of the cells between that and itself."""
    cells = [cell.t for cell in replay.records(Cell) if cell.t <= end] or [0]
    return cells[0], cells[-1]


def _spare_neighbours(
    replay: Replay, actions: list[Action], set_up: float, finding: Finding
) -> set[str]:
    own = [action for action in actions if action.t >= set_up]
    used = {finding.kind, *(action.subject.kind for action in own)}
    if any(action.verb == "evict" for action in own):
        used.add("PodDisruptionBudget")
    if any("exceeded quota" in event.message for _, event in replay.events):
        used.add("ResourceQuota")
    return {kind for kind, parts in _NEIGHBOURS.items() if used.isdisjoint(parts)}


def gates_opened(replay: Replay, actions: list[Action], end: float) -> float | None:
    """When the last pod turned Ready, if its readiness gate served only to start them all."""
    opening = [a for a in actions if (a.verb, a.subject.kind) == ("ready", "Pod")]
    if not opening or opening[-1] is actions[-1] or any(a.verb == "unready" for a in actions):
        return None
    if any(a.verb not in ("apply", "ready") for a in actions if a.t < opening[-1].t):
        return None
    if any(life.last.min_ready for life in replay.of_kind(Workload)):
        return None
    _, begun = cell_gap(replay, end)
    born = [life for life in replay.of_kind(Pod) if life.born <= end and life.gone > begun]
    opened = {action.subject.uid for action in opening}
    return opening[-1].t if all(life.uid in opened for life in born) else None


class Stripper:
    """Takes podtruth's own settings out of a manifest or a patch. A user's are left alone."""

    def __init__(self, actions: list[Action], *, pool: bool, gates: bool) -> None:
        verbs = {action.verb for action in actions}
        details = json.dumps([action.detail for action in actions], default=str)
        manifests = [manifest for action in actions for manifest in applied(action)]
        # Any other pod is ended through the API, and not by its container's exit.
        exits = bool(verbs & {"fail", "succeed"}) and any(
            f'"restartPolicy": "{policy}"' in details for policy in ("Never", "OnFailure")
        )
        self._stops_slowly = f'"{STOP_SECONDS}"' in details
        self._shell = exits or "crash" in verbs or self._stops_slowly or HOLD_START in details
        limits = [m for m in manifests if m.get("kind") in ("ResourceQuota", "LimitRange")]
        limited = json.dumps([limits, [a.detail for a in actions if a.verb == "kubectl"]])
        self._requests = "resize" in verbs or any(
            sign in limited for sign in ("cpu", "memory", "BestEffort", "LimitRange")
        )
        self._pool, self._gates = pool, gates

    def __call__(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self(part) for part in value]
        if not isinstance(value, dict):
            return PLAIN_NAMES.get(value, value) if isinstance(value, str) else value
        value = self._container(value) if _is_ours(value) else self._pod(value)
        return {PLAIN_NAMES.get(key, key): self(part) for key, part in value.items()}

    def _container(self, container: Json) -> Json:
        own = _own_pod()["containers"][0]
        spare = ["securityContext"]
        if not self._requests:
            spare.append("resources")
        if not self._stops_slowly:
            spare.append("env")
        if not self._shell:
            spare.append("command")
        kept = {k: v for k, v in container.items() if k not in spare or v != own[k]}
        if not self._shell and kept.get("image") == own["image"]:
            kept["image"] = IDLE_IMAGE
        return kept

    def _pod(self, spec: Json) -> Json:
        """Any other mapping comes back as it is."""
        spec, containers = dict(spec), spec.get("containers")
        if isinstance(containers, list) and any(map(_is_ours, containers)):
            spec = {k: v for k, v in spec.items() if k == "containers" or v != _own_pod().get(k)}
        if not self._gates:
            _remove(spec, "readinessGates", "conditionType", READY_GATE)
        if not self._pool:
            _remove(spec, "tolerations", "key", POOL)
            if isinstance(selector := spec.get("nodeSelector"), dict) and set(selector) == {POOL}:
                del spec["nodeSelector"]
        return spec


def _remove(spec: Json, field: str, key: str, value: str) -> None:
    if isinstance(items := spec.get(field), list) and items:
        spec[field] = [one for one in items if not isinstance(one, dict) or one.get(key) != value]
        if not spec[field]:
            del spec[field]


def _is_ours(container: object) -> bool:
    own = _own_pod()["containers"][0]
    return isinstance(container, dict) and container.get("command") == own["command"]


@cache
def _own_pod() -> Json:
    spec: Json = stock("replicaset.yaml")["spec"]["template"]["spec"]
    return spec
