"""Picking what all kinds have in common out of a raw API object. Raw dicts stop at `Kind.keep`."""

import hashlib
from datetime import datetime
from functools import lru_cache
from typing import Any

import msgspec

from podtruth.history.objects import JOB_TRACKING, Owner
from podtruth.history.selectors import Json, dig, label_selector
from podtruth.model.images import images_in

_FINALIZERS = ("foregroundDeletion", "orphan", JOB_TRACKING)


class Keeper:
    def __init__(self, salt: bytes) -> None:
        # Never stored: an unsalted hash of a template would let a reader guess a short secret.
        self._salt = salt
        # OpenShift's, for a namespace that has none of its own. None on any other cluster.
        self.node_selector: str | None = None
        # For a history that is never stored: messages are kept whole, and finalizers by name.
        self.verbatim = False
        self.sees_claims = False  # ResourceClaims and DeviceClasses are being recorded

    def fingerprint(self, template: Json) -> str:
        meta = template.get("metadata") or {}
        labels = dict(meta.get("labels") or {})
        labels.pop("pod-template-hash", None)
        essence = [labels, meta.get("annotations") or {}, _without_nulls(template.get("spec"))]
        encoded = msgspec.json.encode(essence, order="sorted")
        return hashlib.blake2b(encoded, key=self._salt, digest_size=6).hexdigest()

    def disguise(self, text: str) -> str:
        """A fingerprint of a short text, such as an address, that only needs to be compared."""
        return hashlib.blake2b(text.encode(), key=self._salt, digest_size=4).hexdigest()

    def workload(self, raw: Json) -> Json:
        spec, status = raw["spec"], raw.get("status") or {}
        strategy = spec.get("updateStrategy") or spec.get("strategy") or {}
        limits = strategy.get("rollingUpdate") or spec
        counters = {k: v for k, v in status.items() if type(v) is int and k != "collisionCount"}
        conditions = {c["type"]: 1 for c in status.get("conditions") or () if c["status"] == "True"}
        return metadata(raw) | {
            "generation": raw["metadata"].get("generation", 0),
            "replicas": spec.get("replicas", 0),
            "min_ready": spec.get("minReadySeconds", 0),
            "selector": label_selector(spec.get("selector") or {}),
            "template": self.fingerprint(spec.get("template") or {}),
            "strategy": strategy.get("type", ""),
            "max_unavailable": limits.get("maxUnavailable"),
            "max_surge": limits.get("maxSurge"),
            "history_limit": spec.get("revisionHistoryLimit"),
            "status": conditions | counters,
        }


def metadata(raw: Json) -> Json:
    meta = raw["metadata"]
    return {
        "uid": meta["uid"],
        "name": meta["name"],
        "version": int(meta["resourceVersion"]),
        "namespace": meta.get("namespace", ""),
        "created": epoch(meta.get("creationTimestamp")) or 0,
        "deleting": "deletionTimestamp" in meta,
        "finalizers": tuple(f for f in meta.get("finalizers") or () if f in _FINALIZERS),
        "labels": meta.get("labels") or {},
        "images": images_in(raw.get("spec")) if has_custom_owner(raw) else (),
        "owners": tuple(
            Owner(
                ref["kind"],
                ref["name"],
                ref["uid"],
                bool(ref.get("controller")),
                bool(ref.get("blockOwnerDeletion")),
                ref.get("apiVersion", "").rpartition("/")[0],
            )
            for ref in meta.get("ownerReferences") or ()
        ),
    }


def has_custom_owner(raw: Json) -> bool:
    owners = raw["metadata"].get("ownerReferences") or ()
    return any("." in ref.get("apiVersion", "") for ref in owners)


def condition(raw: Json, name: str) -> Json:
    return next((c for c in dig(raw, "status", "conditions") or () if c["type"] == name), {})


@lru_cache(maxsize=1024)
def epoch(timestamp: str | None) -> float | None:
    return datetime.fromisoformat(timestamp).timestamp() if timestamp else None


def _without_nulls(value: Any) -> Any:
    # Whether `creationTimestamp: null` is written depends on the version that wrote it.
    if isinstance(value, dict):
        return {k: _without_nulls(v) for k, v in value.items() if v is not None}
    return [_without_nulls(v) for v in value] if isinstance(value, list) else value
