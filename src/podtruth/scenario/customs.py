"""A custom resource as a scenario's workload."""

from collections.abc import Container

from podtruth.errors import UsageError
from podtruth.history.selectors import Json
from podtruth.kube.discovery import PATIENCE_SECONDS, discover, resource_of
from podtruth.kube.manifest.customs import workloads_among
from podtruth.kube.manifest.editing import (
    has_pod_template,
    is_custom,
    key_in,
    merged,
    nested,
    renamed,
)
from podtruth.model.custom.keeping import size_path
from podtruth.model.custom.lookup import NOT_SERVED
from podtruth.providers.terms import LackingError
from podtruth.record.customs import Followed
from podtruth.scenario.applying import Steer, apply, steered
from podtruth.scenario.stage import Stage
from podtruth.text import plural
from podtruth.waiting import wait_until


def apply_customs(
    stage: Stage, objects: list[Json], name: str | None, steer: Steer, spec: Json
) -> list[Json]:
    """Create the objects of a manifest with no built-in workload, and return its custom ones."""
    customs = [raw for raw in objects if is_custom(raw)]
    for raw in objects:
        if raw not in customs:
            apply(stage, raw)

    def subresources(raw: Json) -> Container[str]:
        resource_of(stage.api, raw["apiVersion"], raw["kind"])  # waits for a CRD that is new
        group = raw["apiVersion"].rpartition("/")[0]
        found = discover(stage.api, group, raw["kind"])
        return found.subresources if found else ()

    namespaced = [
        r for r in customs if resource_of(stage.api, r["apiVersion"], r["kind"]).namespaced
    ]
    chosen = workloads_among(namespaced, subresources, stage.recorder.customs.offers)
    if not chosen and (name or spec or stage.operators):
        chosen = namespaced
    if (name and len(chosen) != 1) or (spec and not chosen):
        raise UsageError(
            f"The manifest holds {len(chosen)} workloads, so whose name or spec is it?"
        )
    for raw in customs:
        if raw not in chosen:
            apply(stage, raw)
    return [apply(stage, _workload(stage, raw, name, steer, spec)) for raw in chosen]


def followed(stage: Stage, key: str) -> Followed:
    """Once the recorder has its objects in sight."""
    customs = stage.recorder.customs
    wait_until(
        lambda: customs.follow(key).served.trouble != NOT_SERVED,
        every=0.2,
        seconds=PATIENCE_SECONDS,
    )
    entry = customs.follow(key)
    if entry.served.trouble:
        raise LackingError(f"{plural(key)} cannot be followed: {entry.served.trouble}")
    return entry


def _workload(stage: Stage, raw: Json, name: str | None, steer: Steer, spec: Json) -> Json:
    kind, spec = followed(stage, key_in(raw)).kind, dict(spec)
    if "replicas" in spec:
        raw = merged(raw, nested(size_path(kind, raw), spec.pop("replicas")))
    raw = merged(raw, {"spec": spec}) if spec else raw
    if not has_pod_template(raw):
        if steer != Steer():
            raise UsageError(
                f"ready=, started= and stop_seconds= need a pod template at spec.template, and "
                f"this {raw['kind']} has none. Steer its pods with their own verbs."
            )
        return merged(raw, {"metadata": {"name": name}}) if name else raw
    return steered(stage, renamed(raw, name) if name else raw, steer)
