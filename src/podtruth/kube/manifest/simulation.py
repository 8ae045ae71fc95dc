"""What a real workload asks of its cluster that simulated nodes do not have."""

import copy

from podtruth.history.objects import Node
from podtruth.history.selectors import Json, dig, eligible, placement

_NEEDS_A_COMPONENT = (
    "priorityClassName",
    "priority",
    "preemptionPolicy",
    "runtimeClassName",
    "overhead",
    "schedulingGates",
    "readinessGates",
    "resourceClaims",
    "schedulerName",
)
_PLACEMENT = ("nodeName", "nodeSelector")


def fitted(workload: Json, nodes: list[Node]) -> tuple[Json, list[str]]:
    """The workload without those demands, and their names. None of them bears on its status."""
    workload = copy.deepcopy(workload)
    spec = workload["spec"]["template"]["spec"]
    if spec.get("schedulerName") == "default-scheduler":
        del spec["schedulerName"]
    dropped = [key for key in _NEEDS_A_COMPONENT if spec.pop(key, None)]
    if sum(eligible(node, placement(spec)) for node in nodes) < len(nodes):
        dropped += [key for key in _PLACEMENT if spec.pop(key, None)]
        if (spec.get("affinity") or {}).pop("nodeAffinity", None):
            dropped.append("nodeAffinity")
    keys = {key for node in nodes for key in node.labels}
    for holder, field in (
        (spec, "topologySpreadConstraints"),
        (
            dig(spec, "affinity", "podAffinity") or {},
            "requiredDuringSchedulingIgnoredDuringExecution",
        ),
    ):
        terms = holder.get(field) or []
        if unknown := [term for term in terms if dig(term, "topologyKey") not in keys and keys]:
            holder[field] = [term for term in terms if term not in unknown]
            dropped += [f"the topology {dig(term, 'topologyKey')}" for term in unknown]
    for container in (*spec["containers"], *(spec.get("initContainers") or ())):
        resources = container.get("resources") or {}
        resources.pop("claims", None)
        for amounts in (resources.get("requests") or {}, resources.get("limits") or {}):
            for name in [name for name in amounts if "/" in name or name.startswith("hugepages-")]:
                del amounts[name]
                dropped.append(name)
    return workload, list(dict.fromkeys(dropped))
