"""The kinds that are not judged, and that truths read: pods, and what surrounds them."""

import re

from podtruth.history.objects import (
    ControllerRevision,
    Namespace,
    Node,
    PersistentVolumeClaim,
    Pod,
    Taint,
)
from podtruth.history.selectors import Json, aimed_at, dig, parsed_selector
from podtruth.model.cost import cost
from podtruth.model.keeping import Keeper, condition, epoch, has_custom_owner, metadata
from podtruth.model.kind import KindModel, ResourceModel
from podtruth.model.kinds.pod_trouble import trouble

_SET_LABEL = "statefulset.kubernetes.io/pod-name"


def _pod(raw: Json, keeper: Keeper) -> Pod:
    meta, spec, status = raw["metadata"], raw["spec"], raw.get("status") or {}
    true = {c["type"]: c for c in status.get("conditions") or () if c["status"] == "True"}
    index = dig(meta, "annotations", "batch.kubernetes.io/job-completion-index") or ""
    deleted = epoch(meta.get("deletionTimestamp"))
    ports = _named_ports(spec["containers"])
    sidecars = [c for c in spec.get("initContainers") or () if c.get("restartPolicy") == "Always"]
    return Pod(
        **metadata(raw),
        phase=status.get("phase", "Pending"),
        ready="Ready" in true,
        ready_since=epoch(dig(true, "Ready", "lastTransitionTime")),
        restarts=_restarts(status.get("containerStatuses")),
        init_restarts=_restarts(status.get("initContainerStatuses")),
        node=spec.get("nodeName", ""),
        aimed_at=aimed_at(spec),
        index=int(index) if index.isdecimal() and len(index) < 10 else None,
        expires=deleted and deleted + meta.get("deletionGracePeriodSeconds", 0),
        disrupted="DisruptionTarget" in true,
        cost=cost(spec, status),
        trouble=trouble(raw, keeper),
        families=tuple(
            "IPv6" if ":" in one["ip"] else "IPv4" for one in status.get("podIPs") or ()
        ),
        addresses=tuple(keeper.disguise(one["ip"]) for one in status.get("podIPs") or ()),
        ports=tuple(name for name, _ in ports),
        port_numbers=ports + _named_ports(sidecars),
        dns_name=_dns_name(spec),
        deletion_cost=_deletion_cost(meta),
        runs_once=spec.get("restartPolicy", "Always") != "Always" and has_custom_owner(raw),
        claimed=_claimed(spec) if _SET_LABEL in (meta.get("labels") or ()) else None,
        **(_ending(meta, status) if deleted or status.get("phase") == "Failed" else {}),
    )


def _named_ports(containers: list[Json]) -> tuple[tuple[str, int], ...]:
    return tuple(
        (f"{port['name']}/{port.get('protocol', 'TCP')}", port.get("containerPort", 0))
        for container in containers
        for port in container.get("ports") or ()
        if "name" in port
    )


def _dns_name(spec: Json) -> str:
    hostname, subdomain = spec.get("hostname"), spec.get("subdomain")
    return f"{hostname}.{subdomain}" if hostname and subdomain else ""


def _deletion_cost(meta: Json) -> int:
    """The API server lets only an int32 be written, but not while that feature is off."""
    text = dig(meta, "annotations", "controller.kubernetes.io/pod-deletion-cost") or ""
    return int(text) if re.fullmatch(r"-?\d{1,10}", text) else 0


def _claimed(spec: Json) -> tuple[str, ...]:
    return tuple(v["name"] for v in spec.get("volumes") or () if "persistentVolumeClaim" in v)


def _ending(meta: Json, status: Json) -> Json:
    if not any(owner["kind"] == "Job" for owner in meta.get("ownerReferences") or ()):
        return {}
    containers = (
        *(status.get("containerStatuses") or ()),
        *(status.get("initContainerStatuses") or ()),
    )
    codes = ((one["name"], dig(one, "state", "terminated", "exitCode")) for one in containers)
    return {
        "exits": tuple((name, code) for name, code in codes if code),
        "conditions": tuple(f"{c['type']}={c['status']}" for c in status.get("conditions") or ()),
    }


def _restarts(containers: list[Json] | None) -> int:
    return sum(container.get("restartCount", 0) for container in containers or ())


def _node(raw: Json, _: Keeper) -> Node:
    taints = (
        Taint(t["key"], t["effect"], t.get("value", "")) for t in dig(raw, "spec", "taints") or ()
    )
    ready = condition(raw, "Ready").get("status", "")
    return Node(**metadata(raw), taints=tuple(taints), ready=ready)


_NODE_SELECTORS = ("scheduler.alpha.kubernetes.io/node-selector", "openshift.io/node-selector")


def _namespace(raw: Json, keeper: Keeper) -> Namespace:
    notes, default = raw["metadata"].get("annotations") or {}, keeper.node_selector
    selector = next((notes[key] for key in _NODE_SELECTORS if key in notes), default)
    fields: Json = metadata(raw) | {"namespace": raw["metadata"]["name"], "labels": {}}
    return Namespace(
        **fields, node_selector=() if default is None else parsed_selector(selector or "")
    )


def _revision(raw: Json, keeper: Keeper) -> ControllerRevision:
    template = dig(raw, "data", "spec", "template")
    fingerprint = keeper.fingerprint(template) if isinstance(template, dict) else ""
    return ControllerRevision(**metadata(raw), template=fingerprint, number=raw.get("revision", 0))


POD = KindModel(ResourceModel(record=Pod, keep=_pod))
NODE = KindModel(ResourceModel(record=Node, keep=_node, namespaced=False))
NAMESPACE = KindModel(ResourceModel(record=Namespace, keep=_namespace, namespaced=False))
REVISION = KindModel(ResourceModel(group="apps", record=ControllerRevision, keep=_revision))
CLAIM = KindModel(
    ResourceModel(
        record=PersistentVolumeClaim,
        keep=lambda raw, _: PersistentVolumeClaim(
            **metadata(raw), unbound=dig(raw, "status", "phase") != "Bound"
        ),
        optional=True,
    )
)
