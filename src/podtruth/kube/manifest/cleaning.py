"""An object as someone has it -> one that can be created in a scenario's namespace."""

import copy

from podtruth.errors import UsageError
from podtruth.history.objects import selects
from podtruth.history.selectors import Json, dig, equalities, label_selector
from podtruth.kube.manifest.editing import key_in
from podtruth.kube.manifest.reading import Found, expect
from podtruth.kube.resources import RESOURCES
from podtruth.model.kinds import WITH_PODS

_SERVER_ANNOTATIONS = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "deployment.kubernetes.io/",
    "deprecated.daemonset.template.generation",
    "batch.kubernetes.io/job-tracking",
    "pv.kubernetes.io/",
    "volume.kubernetes.io/",
    "volume.beta.kubernetes.io/storage-provisioner",
    "kubernetes.io/service-account.uid",
)
_JOB_LABELS = ("controller-uid", "job-name")
# What the server filled in, or what reaches beyond the namespace.
_DROPPED = {
    "Service": "clusterIPs externalIPs externalTrafficPolicy healthCheckNodePort ipFamilies "
    "ipFamilyPolicy allocateLoadBalancerNodePorts loadBalancerClass loadBalancerIP "
    "loadBalancerSourceRanges",
    "PersistentVolumeClaim": "volumeName",
}


def cleaned(found: Found) -> Json:
    raw, place = copy.deepcopy(found.raw), found.place
    raw.pop("status", None)
    raw["metadata"] = _metadata(raw, "metadata", place)
    kind = key_in(raw)
    if kind in WITH_PODS:
        _check_workload(raw, place)
        _clean_workload(raw, place)
    elif kind == "CronJob":
        job = expect(raw, "spec.jobTemplate", dict, place) or {}
        _check_workload(
            job | {"kind": "Job", "apiVersion": "batch/v1"}, f"{place}, its jobTemplate"
        )
        if raw["apiVersion"] != (current := RESOURCES[kind].api_version):
            raise UsageError(f"{place}: podtruth reads a CronJob only in {current}. Use that.")
    elif kind in _DROPPED and (spec := expect(raw, "spec", dict, place)):
        raw["spec"] = {
            key: value for key, value in spec.items() if key not in _DROPPED[kind].split()
        }
        if kind == "Service":
            _keep_inside(raw, place)
    elif kind == "ServiceAccount":
        raw.pop("secrets", None)
    return raw


def _metadata(raw: Json, path: str, place: str) -> Json:
    kept = {"name": name} if (name := expect(raw, f"{path}.name", str, place)) else {}
    for key in ("labels", "annotations"):
        entries = expect(raw, f"{path}.{key}", dict, place) or {}
        for label, value in entries.items():
            if value is not None and not isinstance(value, str):
                raise UsageError(f'{place}: the value of {label} must be text. Put it in "quotes".')
        if own := {k: v or "" for k, v in entries.items() if not k.startswith(_SERVER_ANNOTATIONS)}:
            kept[key] = own
    return kept


def _check_workload(raw: Json, place: str) -> None:
    kind = raw["kind"]
    if raw["apiVersion"] != (current := RESOURCES[kind].api_version):
        raise UsageError(
            f"{place}: a {kind} in {raw['apiVersion'][:60]} is not served. Use {current}."
        )
    expect(raw, "spec.replicas", int, place)
    lists = ("containers", "initContainers", "tolerations", "readinessGates", "volumes")
    for path in (*(f"spec.template.spec.{key}" for key in lists), "spec.volumeClaimTemplates"):
        if not all(isinstance(item, dict) for item in expect(raw, path, list, place) or ()):
            raise UsageError(f"{place}: each item of `{path}` must be a mapping. Check the dashes.")
    containers = dig(raw, "spec", "template", "spec", "containers")
    if not containers or not all(c.get("name") and c.get("image") for c in containers):
        raise UsageError(
            f"{place}: `spec.template.spec.containers` needs a container, and each its `name` and "
            "`image`. Check the indentation, and whether this is only a patch."
        )
    for container in containers:
        for path, sort in (
            ("env", list),
            ("ports", list),
            ("resources.requests", dict),
            ("resources.limits", dict),
        ):
            expect(container, path, sort, f"{place}, container {container['name']}")
    for path in ("nodeSelector", "affinity.nodeAffinity"):
        expect(raw, f"spec.template.spec.{path}", dict, place)
    labels = expect(raw, "spec.template.metadata.labels", dict, place) or {}
    selector = expect(raw, "spec.selector", dict, place)
    if kind == "Job" or (kind == "ReplicationController" and not selector):
        return
    try:
        clauses = (
            equalities(selector) if kind == "ReplicationController" else label_selector(selector)
        )
        matches = bool(clauses) and selects(clauses, labels)
    except (AttributeError, KeyError, TypeError):
        matches = False
    if not matches:
        raise UsageError(
            f"{place}: `spec.selector` must select the template's labels. Correct one."
        )


def _clean_workload(raw: Json, place: str) -> None:
    spec = raw["spec"]
    template = spec["template"]
    template["metadata"] = _metadata(raw, "spec.template.metadata", place)
    for claim in spec.get("volumeClaimTemplates") or ():
        claim.pop("status", None)
        claim["metadata"] = _metadata(claim, "metadata", place)
    if raw["kind"] == "Job" and not spec.get("manualSelector"):
        spec.pop("selector", None)
        for metadata in (raw["metadata"], template["metadata"]):
            labels = metadata.get("labels", {})
            metadata["labels"] = {k: v for k, v in labels.items() if not k.endswith(_JOB_LABELS)}


def _keep_inside(service: Json, place: str) -> None:
    """A node port or a load balancer belongs to the whole cluster, and may cost money."""
    spec = service["spec"]
    if spec.get("type") in ("NodePort", "LoadBalancer"):
        spec["type"] = "ClusterIP"
    if spec.get("clusterIP") != "None":
        spec.pop("clusterIP", None)
    for port in expect(service, "spec.ports", list, place) or ():
        if isinstance(port, dict):
            port.pop("nodePort", None)
