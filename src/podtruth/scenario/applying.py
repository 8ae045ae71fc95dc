"""Creating a manifest's objects in a scenario's namespace, and nowhere else."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from podtruth.errors import UsageError
from podtruth.history.objects import Node
from podtruth.history.records import Note, Subject
from podtruth.history.selectors import Json, dig
from podtruth.kube.client import ApiError
from podtruth.kube.discovery import is_served, resource_of
from podtruth.kube.manifest.cleaning import cleaned
from podtruth.kube.manifest.editing import difference, is_custom, key_in, locate, merged, renamed
from podtruth.kube.manifest.plan import CRD
from podtruth.kube.manifest.pod_patch import patched
from podtruth.kube.manifest.reading import Found, objects_in, read_objects
from podtruth.kube.manifest.simulation import fitted
from podtruth.kube.resources import RESOURCES
from podtruth.model.kinds import KINDS, WITH_PODS
from podtruth.providers.terms import LackingError
from podtruth.scenario.nodes import POOL
from podtruth.scenario.stage import Stage
from podtruth.scenario.steering import steerable
from podtruth.shipped import shipped

Manifest = str | Path | Mapping[str, Any] | Sequence[Mapping[str, Any]]

# On the claims that a StatefulSet makes, which nothing else ties to the scenario.
CLAIM_LABEL = "podtruth.dev/claim-of"


class Steer(NamedTuple):
    ready: bool = True
    started: bool = True
    stop_seconds: int = 0


def workloads_in(found: list[Found]) -> list[Found]:
    """A Service or a CronJob is one only where there is no other, and no custom resource."""
    judged = [
        one
        for one in found
        if key_in(one.raw) in KINDS
        and one.raw["apiVersion"] == RESOURCES[one.raw["kind"]].api_version
    ]
    proper = [one for one in judged if not KINDS[one.raw["kind"]].resource.optional]
    return proper if proper or any(is_custom(one.raw) for one in found) else judged


def objects_of(stage: Stage, folder: Path, manifest: Manifest) -> list[Found]:
    if isinstance(manifest, str | Path):
        found = read_objects(path := locate(manifest, folder))
        if not path.is_relative_to(shipped("manifests")):
            stage.manifests[str(manifest)] = path
    else:
        content = dict(manifest) if isinstance(manifest, Mapping) else list(manifest)
        found = list(objects_in(content, "the manifest"))
    return [one for one in found if one.raw["kind"] != "Namespace"]


def prepared(
    stage: Stage, found: list[Found], name: str | None, steer: Steer, spec: Json
) -> list[Json]:
    """The objects to create, workloads last. The name and the spec are for its workloads."""
    judged = workloads_in(found)
    if (name and len(judged) != 1) or (spec and not judged):
        raise UsageError(
            f"The manifest holds {len(judged)} workloads, so whose name or spec is it?"
        )
    # One with pods takes the spec, and a disruption budget only if it is by itself.
    takers = [one for one in judged if one.raw["kind"] in WITH_PODS] or judged
    workloads = [
        _workload(stage, one, name, steer, spec if one in takers else {}) for one in judged
    ]
    return [cleaned(one) for one in found if one not in judged] + workloads


def _workload(stage: Stage, found: Found, name: str | None, steer: Steer, spec: Json) -> Json:
    raw = cleaned(found)
    kind = raw["kind"]
    if kind == "DaemonSet" and not stage.terms.daemon_sets:
        raise LackingError("a DaemonSet puts a pod on every node; allow it with --daemonsets")
    stage.recorder.include(kind, *KINDS[kind].status.reads)
    stage.must_read(kind, *KINDS[kind].status.reads)
    raw = merged(_fit(stage, raw) if kind in WITH_PODS else raw, {"spec": spec})
    raw = renamed(raw, name) if name else raw
    if raw["spec"].get("volumeClaimTemplates"):
        stage.recorder.include("PersistentVolumeClaim")
    if job := raw["spec"].get("jobTemplate"):
        named = {"kind": kind, "metadata": raw["metadata"], "spec": job["spec"]}
        job["spec"] = steered(stage, _fit(stage, named), steer)["spec"]
    return steered(stage, raw, steer) if kind in WITH_PODS else raw


def _fit(stage: Stage, raw: Json) -> Json:
    if stage.cluster.nodes != "simulated":
        return raw
    raw, dropped = fitted(raw, [n for n in stage.recorder.current(Node) if POOL not in n.labels])
    if dropped:
        what = f"{raw['kind']} {raw['metadata']['name']} ran without {', '.join(dropped)}"
        stage.record(Note(stage.now(), f"{what}, which simulated nodes cannot meet"))
    return raw


def steered(stage: Stage, raw: Json, steer: Steer) -> Json:
    """Of anything with a pod template."""
    raw = _fit(stage, raw) if is_custom(raw) else raw
    template = patched(raw["spec"]["template"], stage.terms.pod_patch)
    raw["spec"]["template"] = steerable(template, **steer._asdict())
    for claim in raw["spec"].get("volumeClaimTemplates") or ():
        claim.setdefault("metadata", {}).setdefault("labels", {})[CLAIM_LABEL] = stage.token
    return raw


def apply(stage: Stage, raw: Json) -> Json:
    """Create it or, as kubectl does, change what is there. What the last manifest had more goes."""
    key = key_in(raw), raw["metadata"]["name"]
    resource = resource_of(stage.api, raw["apiVersion"], raw["kind"])
    path, last = resource.path(stage.namespace, key[1]), stage.applied.get(key)
    stage.applied[key] = raw
    ours = {subject.uid for subject in stage.created}
    meta = dig(stage.api.find(path, absent=(403, 404)), "metadata") if resource.namespaced else None
    if not meta or meta.get("deletionTimestamp") or not (stage.terms.ours or meta["uid"] in ours):
        return create(stage, raw)
    _record(stage, raw, Subject(*key, meta["uid"]), again=True)
    patch = _with_removals(raw, difference(last or {}, raw))
    stored = stage.api.patch(path, patch | {"metadata": patch["metadata"] | {"uid": meta["uid"]}})
    stage.wrote(stored)
    return stored


def _with_removals(whole: Json, changes: Json) -> Json:
    """All of a manifest, since a step in between may have changed any field, and the removals."""
    patch = dict(whole)
    for key, part in changes.items():
        nests = isinstance(part, dict) and isinstance(whole.get(key), dict)
        patch[key] = _with_removals(whole[key], part) if nests else part
    return patch


def _record(stage: Stage, raw: Json, subject: Subject, **detail: object) -> None:
    manifest, missing = stage.left_out.manifest(raw)
    stage.act(
        "apply", subject, manifest=manifest, **detail, **({"left_out": missing} if missing else {})
    )


def create(stage: Stage, raw: Json) -> Json:
    kind, name = raw["kind"], raw["metadata"]["name"]
    resource = resource_of(stage.api, raw["apiVersion"], kind)
    if not resource.namespaced and not stage.terms.ours:
        raise LackingError(
            f"{kind} {name} belongs to no namespace, and this cluster is not podtruth's"
        )
    if key_in(raw) in KINDS:
        stage.recorder.include(kind, *KINDS[kind].status.reads)
        stage.recorder.poll(kind, *KINDS[kind].controller.through)
    _record(stage, raw, Subject(key_in(raw), name))
    if resource.namespaced:
        return stage.create(raw, resource)
    try:  # scenarios that run side by side share it, so it stays until the cluster goes
        stage.recorder.secrets.learn(raw)
        raw = stage.api.create(resource.path(), raw)
    except ApiError as error:
        if error.status != 409:
            raise
    if key_in(raw) == CRD:
        stage.wait(partial(is_served, stage.api, name), f"the CRD {name} to be served")
    return raw
