"""Manifests as a history keeps them: an allow-list of what decides a controller's behaviour."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import yaml

from podtruth.history.selectors import Json, dig
from podtruth.kube.manifest.editing import key_in
from podtruth.model.kinds import KINDS
from podtruth.shipped import shipped

_SPEC = """replicas selector serviceName podManagementPolicy updateStrategy strategy ordinals paused
    minReadySeconds revisionHistoryLimit progressDeadlineSeconds parallelism completions suspend
    completionMode backoffLimit backoffLimitPerIndex activeDeadlineSeconds podReplacementPolicy
    podFailurePolicy ttlSecondsAfterFinished minAvailable maxUnavailable hard scopes scopeSelector
    ports clusterIP publishNotReadyAddresses schedule concurrencyPolicy successPolicy
    maxFailedIndexes persistentVolumeClaimRetentionPolicy type unhealthyPodEvictionPolicy timeZone
    startingDeadlineSeconds successfulJobsHistoryLimit failedJobsHistoryLimit managedBy
    manualSelector limits minReplicas maxReplicas scaleTargetRef taints unschedulable accessModes
    storageClassName resources"""
_POD = """restartPolicy terminationGracePeriodSeconds activeDeadlineSeconds securityContext affinity
    nodeSelector nodeName tolerations topologySpreadConstraints readinessGates schedulingGates
    automountServiceAccountToken serviceAccountName schedulerName hostNetwork hostname subdomain
    priorityClassName runtimeClassName overhead resources"""
_CONTAINER = "name image imagePullPolicy resources securityContext restartPolicy ports resizePolicy"
# Kinds that are not judged, and whose spec has only sizes and names.
_PLAIN = ("HorizontalPodAutoscaler", "LimitRange", "Node", "PersistentVolumeClaim")


def scrubbed(manifest: Json) -> Json:
    kept = _pick(manifest, "apiVersion kind")
    kept["metadata"] = _metadata(manifest.get("metadata"))
    # Of any other kind only the name is kept, since nobody can say what its fields hold.
    if "spec" in manifest and key_in(manifest) in ("Pod", *KINDS, *_PLAIN):
        kept["spec"] = (_pod if manifest.get("kind") == "Pod" else scrubbed_spec)(manifest["spec"])
    return kept


def scrubbed_spec(spec: Any) -> Json:
    """A workload's spec, or a patch to one."""
    kept = _pick(spec, _SPEC)
    if isinstance(job := dig(spec, "jobTemplate", "spec"), dict):
        kept["jobTemplate"] = {"spec": scrubbed_spec(_pick(job, f"{_SPEC} template"))}
    if isinstance(claims := dig(spec, "volumeClaimTemplates"), list):
        kept["volumeClaimTemplates"] = [
            {
                "metadata": _pick(dig(claim, "metadata"), "name"),
                "spec": _pick(dig(claim, "spec"), _SPEC),
            }
            for claim in claims
        ]
    if isinstance(spec, dict) and isinstance(template := spec.get("template"), dict):
        parts: dict[str, Callable[[Any], Json]] = {"metadata": _metadata, "spec": _pod}
        kept["template"] = {k: scrub(template[k]) for k, scrub in parts.items() if k in template}
    return kept


def scrubbed_patch(patch: Json) -> Json:
    """A patch to a whole object. A field that it only empties gives nothing away."""
    kept = {key: value for key, value in patch.items() if not value}
    parts: dict[str, Callable[[Any], Json]] = {
        "metadata": lambda meta: _metadata(meta) | _pick(meta, "ownerReferences finalizers"),
        "spec": lambda spec: scrubbed_spec(spec) | _pod(spec),
        "status": _status,
        "data": lambda data: {"spec": scrubbed_spec(dig(data, "spec"))},  # a ControllerRevision's
    }
    return kept | {key: scrub(patch[key]) for key, scrub in parts.items() if patch.get(key)}


def scrubbed_operations(operations: list[Json]) -> list[Json]:
    """A JSON patch. Only an EndpointSlice's endpoints are known to hold nothing private."""
    return [
        one if str(one.get("path")).startswith("/endpoints/") else _pick(one, "op path from")
        for one in operations
    ]


def numbers_in(spec: Any) -> Json:
    """Of a custom resource's spec, or a patch to one. Any text in it may be private."""
    parts = {k: numbers_in(v) if isinstance(v, dict) else v for k, v in spec.items()}
    return {
        k: v
        for k, v in parts.items()
        if (isinstance(v, dict) and v) or (type(v) is int and k.lower().endswith(_SIZES))
    }


_SIZES = ("replicas", "instances", "size", "count", "partition", "minreadyseconds")


def _pick(value: Any, keys: str) -> Json:
    allowed = keys.split()
    return {k: v for k, v in value.items() if k in allowed} if isinstance(value, dict) else {}


def _status(status: Any) -> Json:
    kept = _pick(status, "phase")
    if isinstance(conditions := dig(status, "conditions"), list):
        kept["conditions"] = [_pick(condition, "type status") for condition in conditions]
    return kept


def _metadata(metadata: Any) -> Json:
    kept = _pick(metadata, "name labels annotations")
    annotations = kept.pop("annotations", None)
    costs = {k: v for k, v in _pick(annotations, _COST).items() if re.fullmatch(r"-?\d+", str(v))}
    if own := _pick(annotations, _OWN) | costs:
        kept["annotations"] = own
    return kept


_OWN = (
    "podtruth.dev/stop-seconds podtruth.dev/hold-start podtruth.dev/command podtruth.dev/left-out"
)
_COST = "controller.kubernetes.io/pod-deletion-cost"


def _pod(spec: Any) -> Json:
    kept = _pick(spec, _POD)
    for key, containers in _pick(spec, "initContainers containers").items():
        if isinstance(containers, list):
            kept[key] = [_container(container) for container in containers]
    return kept


def _container(container: Any) -> Json:
    own = _own_container()
    if _pick(container, "command") == _pick(own, "command"):
        return _pick(container, _CONTAINER) | _pick(own, "command env")
    return _pick(container, _CONTAINER)


@cache
def _own_container() -> Json:
    manifest = yaml.safe_load((shipped("manifests") / "replicaset.yaml").read_bytes())
    container: Json = manifest["spec"]["template"]["spec"]["containers"][0]
    return container
