"""Raw API objects -> the allow-listed values of a history. Raw dicts stop here."""

import hashlib
import secrets
from collections.abc import Callable
from datetime import datetime
from typing import Any

import msgspec

from podtruth.history import objects as o
from podtruth.history.secrets import Secrets

Json = dict[str, Any]

_GC_FINALIZERS = ("foregroundDeletion", "orphan")
_MESSAGE_LIMIT = 1000
# Revisions only repeat a workload's template, and no message quotes these others.
_TELL_NO_SECRETS = ("Event", "Node", "ResourceQuota", "ControllerRevision")
# Other warnings, such as those of probes and hooks, carry whatever a container printed.
_QUOTED_REASONS = frozenset(
    """BackOff BackoffLimitExceeded CalculateExpectedPodCountFailed DeadlineExceeded Evicted Failed
    FailedCreate FailedCreatePodSandBox FailedDaemonPod FailedDelete FailedMount FailedPlacement
    FailedScheduling NodeNotReady RecreatingFailedPod UnmanagedPods""".split()  # noqa: SIM905
)


class Extractor:
    def __init__(self, private: Secrets | None = None) -> None:
        self.secrets = private or Secrets()
        # Never stored: an unsalted hash of a template would let a reader guess a short secret.
        self._salt = secrets.token_bytes(16)

    def __call__(self, kind: str, raw: Json) -> o.AnyObject:
        if kind not in _TELL_NO_SECRETS:
            self.secrets.learn(raw)
        return _KINDS[kind](self, raw)

    def _fingerprint(self, template: Json) -> str:
        metadata = template.get("metadata") or {}
        labels = dict(metadata.get("labels") or {})
        labels.pop("pod-template-hash", None)
        essence = [labels, metadata.get("annotations") or {}, _without_nulls(template.get("spec"))]
        encoded = msgspec.json.encode(essence, order="sorted")
        return hashlib.blake2b(encoded, key=self._salt, digest_size=6).hexdigest()

    def _workload(self, raw: Json) -> Json:
        spec, status = raw["spec"], raw.get("status") or {}
        strategy = spec.get("updateStrategy") or spec.get("strategy") or {}
        return _metadata(raw) | {
            "generation": raw["metadata"].get("generation", 0),
            "replicas": spec.get("replicas", 0),
            "min_ready": spec.get("minReadySeconds", 0),
            "selector": _label_selector(spec.get("selector") or {}),
            "template": self._fingerprint(spec.get("template") or {}),
            "strategy": strategy.get("type", ""),
            "status": {k: v for k, v in status.items() if type(v) is int and k != "collisionCount"},
        }

    def _replica_set(self, raw: Json) -> o.ReplicaSet:
        labels = _dig(raw, "spec", "template", "metadata", "labels") or {}
        return o.ReplicaSet(**self._workload(raw), template_labels=labels)

    def _deployment(self, raw: Json) -> o.Deployment:
        return o.Deployment(**self._workload(raw))

    def _stateful_set(self, raw: Json) -> o.StatefulSet:
        rolling = _dig(raw, "spec", "updateStrategy", "rollingUpdate") or {}
        return o.StatefulSet(
            **self._workload(raw),
            ordered=raw["spec"].get("podManagementPolicy") != "Parallel",
            first_ordinal=_dig(raw, "spec", "ordinals", "start") or 0,
            partition=rolling.get("partition", 0),
            max_unavailable=rolling.get("maxUnavailable"),
            current_revision=_dig(raw, "status", "currentRevision") or "",
            update_revision=_dig(raw, "status", "updateRevision") or "",
        )

    def _daemon_set(self, raw: Json) -> o.DaemonSet:
        generation = _dig(
            raw, "metadata", "annotations", "deprecated.daemonset.template.generation"
        )
        return o.DaemonSet(
            **self._workload(raw),
            placement=placement(raw["spec"]["template"]["spec"]),
            template_generation=generation or "",
        )

    def _revision(self, raw: Json) -> o.ControllerRevision:
        template = _dig(raw, "data", "spec", "template")
        fingerprint = self._fingerprint(template) if isinstance(template, dict) else ""
        return o.ControllerRevision(**_metadata(raw), template=fingerprint)

    def _pod(self, raw: Json) -> o.Pod:
        spec, status = raw["spec"], raw.get("status") or {}
        ready: Json = next((c for c in status.get("conditions") or () if c["type"] == "Ready"), {})
        is_ready = ready.get("status") == "True"
        return o.Pod(
            **_metadata(raw),
            phase=status.get("phase", "Pending"),
            ready=is_ready,
            ready_since=_epoch(ready.get("lastTransitionTime")) if is_ready else None,
            restarts=sum(c.get("restartCount", 0) for c in status.get("containerStatuses") or ()),
            node=spec.get("nodeName", ""),
            aimed_at=_aimed_at(spec),
        )

    def _node(self, raw: Json) -> o.Node:
        taints = _dig(raw, "spec", "taints") or ()
        return o.Node(
            **_metadata(raw),
            taints=tuple(o.Taint(t["key"], t["effect"], t.get("value", "")) for t in taints),
        )

    def _quota(self, raw: Json) -> o.ResourceQuota:
        return o.ResourceQuota(
            **_metadata(raw),
            hard=_dig(raw, "spec", "hard") or {},
            enforced=_dig(raw, "status", "hard") or {},
            used=_dig(raw, "status", "used") or {},
        )

    def _event(self, raw: Json) -> o.Event:
        about = raw.get("involvedObject") or {}
        message = raw.get("message", "") if raw.get("reason") in _QUOTED_REASONS else ""
        return o.Event(
            **_metadata(raw),
            about=o.Owner(about.get("kind", ""), about.get("name", ""), about.get("uid", "")),
            reason=raw.get("reason", ""),
            message=self.secrets.redact(message)[:_MESSAGE_LIMIT],
        )


_KINDS: dict[str, Callable[[Extractor, Json], o.AnyObject]] = {
    "Pod": Extractor._pod,
    "ReplicaSet": Extractor._replica_set,
    "Deployment": Extractor._deployment,
    "StatefulSet": Extractor._stateful_set,
    "DaemonSet": Extractor._daemon_set,
    "ControllerRevision": Extractor._revision,
    "Node": Extractor._node,
    "ResourceQuota": Extractor._quota,
    "Event": Extractor._event,
}

RECORDED_KINDS = tuple(_KINDS)


def _metadata(raw: Json) -> Json:
    meta = raw["metadata"]
    return {
        "uid": meta["uid"],
        "name": meta["name"],
        "version": int(meta["resourceVersion"]),
        "namespace": meta.get("namespace", ""),
        "created": _epoch(meta.get("creationTimestamp")) or 0,
        "deleting": "deletionTimestamp" in meta,
        "finalizers": tuple(f for f in meta.get("finalizers") or () if f in _GC_FINALIZERS),
        "labels": meta.get("labels") or {},
        "owners": tuple(
            o.Owner(
                ref["kind"],
                ref["name"],
                ref["uid"],
                bool(ref.get("controller")),
                bool(ref.get("blockOwnerDeletion")),
            )
            for ref in meta.get("ownerReferences") or ()
        ),
    }


def _epoch(timestamp: str | None) -> float | None:
    return datetime.fromisoformat(timestamp).timestamp() if timestamp else None


def _dig(raw: Any, *keys: str) -> Any:
    for key in keys:
        raw = raw.get(key) if isinstance(raw, dict) else None
    return raw


def _without_nulls(value: Any) -> Any:
    # Whether `creationTimestamp: null` is written depends on the version that wrote it.
    if isinstance(value, dict):
        return {k: _without_nulls(v) for k, v in value.items() if v is not None}
    return [_without_nulls(v) for v in value] if isinstance(value, list) else value


def _requirements(clauses: list[Json] | None, key: str = "") -> o.Selector:
    return tuple(
        o.Requirement(key or c["key"], c["operator"], tuple(c.get("values") or ()))
        for c in clauses or ()
    )


def _equalities(labels: dict[str, str] | None) -> o.Selector:
    return tuple(o.Requirement(key, "In", (value,)) for key, value in (labels or {}).items())


def _label_selector(raw: Json) -> o.Selector:
    return _equalities(raw.get("matchLabels")) + _requirements(raw.get("matchExpressions"))


def _node_terms(spec: Json) -> list[Json] | None:
    required = "requiredDuringSchedulingIgnoredDuringExecution"
    terms: list[Json] | None = _dig(spec, "affinity", "nodeAffinity", required, "nodeSelectorTerms")
    return terms


def _aimed_at(spec: Json) -> str:
    for term in _node_terms(spec) or ():
        for clause in term.get("matchFields") or ():
            if clause["operator"] == "In" and len(clause.get("values") or ()) == 1:
                return str(clause["values"][0])
    return ""


def placement(spec: Json) -> o.Placement:
    terms = _node_terms(spec)
    named = {o.NODE_NAME: spec["nodeName"]} if spec.get("nodeName") else None
    return o.Placement(
        required=_equalities(spec.get("nodeSelector")) + _equalities(named),
        any_of=None
        if terms is None
        else tuple(
            _requirements(term.get("matchExpressions"))
            + _requirements(term.get("matchFields"), o.NODE_NAME)
            for term in terms
        ),
        tolerations=tuple(
            o.Toleration(
                t.get("key", ""),
                t.get("effect", ""),
                None if t.get("operator") == "Exists" else t.get("value", ""),
            )
            for t in spec.get("tolerations") or ()
        ),
        host_network=bool(spec.get("hostNetwork")),
    )
