"""`--manifest`: which of a user's objects are tested, which go beside them, and which are left."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from podtruth.errors import UsageError
from podtruth.history.selectors import Json
from podtruth.kube.manifest.autoscalers import is_autoscaler, within_bounds
from podtruth.kube.manifest.cleaning import cleaned
from podtruth.kube.manifest.customs import is_cluster_scoped, subresources_in, workloads_among
from podtruth.kube.manifest.editing import is_custom, key_in
from podtruth.kube.manifest.reading import Found, read_objects
from podtruth.kube.resources import RESOURCES
from podtruth.model.kinds import WITH_PODS

# What a pod needs in order to start. None of these grants anything or reaches another namespace.
BESIDE = ("ServiceAccount", "ConfigMap", "Secret", "Service", "PersistentVolumeClaim")
# These hold workloads back, so only the scenarios that run a file as it is shipped have them.
LIMITS = {"ResourceQuota": "v1", "LimitRange": "v1", "PodDisruptionBudget": "policy/v1"}
WORKLOADS = (*WITH_PODS, "CronJob")
_IN_EVERY_NAMESPACE = ("ServiceAccount default", "ConfigMap kube-root-ca.crt")
CRD = "CustomResourceDefinition.apiextensions.k8s.io"
MAX_WORKLOADS = 100


class Subject(NamedTuple):
    """One workload, with the objects that were meant for the same namespace."""

    id: str
    workload: Json
    beside: list[Json]

    @property
    def kind(self) -> str:
        return key_in(self.workload)


class Shipment(NamedTuple):
    """Everything that was meant for one namespace."""

    id: str
    workloads: list[Json]
    beside: list[Json]


class Plan(NamedTuple):
    subjects: list[Subject]
    left_out: list[tuple[Found, str]]
    used: list[Found]
    shipments: list[Shipment]


def read_plan(sources: Iterable[str], operator: bool = False) -> Plan:
    """With an operator, custom resources are tested too, and their CRDs go beside them."""
    sources = list(sources)
    found = [one for source in dict.fromkeys(sources) for one in read_objects(source)]
    found = [within_bounds(one, found) for one in found]
    uids = {uid for one in found if isinstance(uid := one.raw["metadata"].get("uid"), str)}
    left_out, used = [], dict[tuple[str, str], Found]()
    for one in found:
        key = (_namespace(one), f"{key_in(one.raw)} {one}")
        if reason := _reason_to_leave(one, uids, operator):
            left_out.append((one, reason))
        elif key in used and cleaned(used[key]) != cleaned(one):
            raise UsageError(
                f"{one.place}: {one} is also at {used[key].place}, and differs. Keep one."
            )
        else:
            used[key] = one

    crds = [cleaned(one) for one in used.values() if key_in(one.raw) == CRD]
    customs = [one.raw for one in used.values() if is_custom(one.raw)]
    namespaced = [raw for raw in customs if not is_cluster_scoped(crds, raw)]
    chosen = workloads_among(namespaced, partial(subresources_in, crds), ()) or namespaced
    workloads = [one for one in used.values() if key_in(one.raw) in WORKLOADS or one.raw in chosen]
    names = " and ".join("standard input" if source == "-" else source for source in sources)
    if operator and not customs:
        raise UsageError(
            f"{names} holds no custom resource for --operator. Add one, after its CRD."
        )
    if operator and not namespaced:
        raise UsageError(
            f"{names} holds only custom resources that belong to no namespace, and podtruth "
            "judges one that owns pods in its own. Add one that does."
        )
    if not workloads and (resource := next((one for one in found if is_custom(one.raw)), None)):
        raise UsageError(
            f"{resource.place}: {resource} needs its operator. Give --operator 'COMMAND'."
        )
    if not 0 < len(workloads) <= MAX_WORKLOADS:
        raise UsageError(
            f"{names} holds {len(workloads)} workloads, and --manifest takes 1 to {MAX_WORKLOADS}. "
            f"A workload is a {', '.join(WORKLOADS)}."
        )
    others = [(_namespace(one), one, cleaned(one)) for one in used.values() if one not in workloads]
    subjects = []
    for one in workloads:
        home, twins = _namespace(one), sum(str(other) == str(one) for other in workloads) > 1
        # One with no namespace goes wherever the others do.
        near = {
            str(o): raw
            for ns, o, raw in sorted(others, key=lambda other: key_in(other[2]) != CRD)
            if (ns == home or "" in (ns, home))
            and key_in(raw) not in LIMITS
            and (is_custom(one.raw) or key_in(raw) in BESIDE)
        }
        name = "-".join([one.raw["kind"], *[home] * twins, one.raw["metadata"]["name"]])
        subjects.append(Subject(name, cleaned(one), list(near.values())))
    return Plan(subjects, left_out, list(used.values()), _shipments(list(used.values())))


def _shipments(used: list[Found]) -> list[Shipment]:
    workloads = [one for one in used if key_in(one.raw) in WORKLOADS]
    others = [one for one in used if key_in(one.raw) in (*BESIDE, *LIMITS)]
    homes = sorted({_namespace(one) for one in workloads} - {""}) or [""]

    def of(home: str, objects: list[Found]) -> list[Json]:
        there = (one for one in objects if "" in (home, _namespace(one)) or _namespace(one) == home)
        return list({str(one): cleaned(one) for one in there}.values())

    return [
        Shipment(home if len(homes) > 1 else "all", of(home, workloads), of(home, others))
        for home in (homes if workloads else ())
    ]


def _namespace(found: Found) -> str:
    return str(found.raw["metadata"].get("namespace") or "")


def _reason_to_leave(found: Found, uids: set[str], operator: bool) -> str | None:
    kind, metadata = found.raw["kind"], found.raw["metadata"]
    owners = metadata.get("ownerReferences")
    if isinstance(owners, list) and any(
        isinstance(o, dict) and str(o.get("uid")) in uids for o in owners
    ):
        return "its owner makes it"
    annotations = metadata.get("annotations")
    if isinstance(annotations, dict) and "helm.sh/hook" in annotations and kind in WORKLOADS:
        return "it is a Helm hook"
    if (
        str(found) in _IN_EVERY_NAMESPACE
        or found.raw.get("type") == "kubernetes.io/service-account-token"
    ):
        return "the cluster makes it"
    if is_autoscaler(found):
        return "nothing measures load here, so its workload starts within its bounds, and stays"
    if is_custom(found.raw) or key_in(found.raw) == CRD:
        return None if operator else "a custom resource is tested only with --operator"
    group = found.raw["apiVersion"].rpartition("/")[0]
    if kind in LIMITS:
        served = found.raw["apiVersion"] == LIMITS[kind]
        return None if served else f"podtruth reads a {kind} only in {LIMITS[kind]}"
    if kind not in (*WORKLOADS, *BESIDE) or group not in (RESOURCES[kind].group, "extensions"):
        return "it is no workload that podtruth judges, and no pod needs it to start"
    return None
