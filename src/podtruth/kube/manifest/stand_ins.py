"""What a workload counts on, and its manifest does not hold."""

import copy
from typing import NamedTuple

from podtruth.history.objects import selects
from podtruth.history.selectors import Json, dig, label_selector
from podtruth.kube.manifest.editing import merged, pod_template, stock

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


class Supplied(NamedTuple):
    workloads: list[Json]
    stand_ins: list[Json]
    notes: list[str]


def supplied(workloads: list[Json], beside: list[Json]) -> Supplied:
    """For workloads that run together, beside these objects."""
    result = Supplied(copy.deepcopy(workloads), [], [])
    have = {(raw["kind"], raw["metadata"]["name"]) for raw in beside}
    templates = [(raw, found) for raw in result.workloads if (found := pod_template(raw))]
    labels = [dig(template, "metadata", "labels") or {} for _, template in templates]
    for raw, template in templates:
        who, spec = f"{raw['kind']} {raw['metadata']['name']}", template["spec"]
        own = {dig(c, "metadata", "name") for c in raw["spec"].get("volumeClaimTemplates") or ()}
        for stand_in in _needs(spec, own):
            kind, name = stand_in["kind"], stand_in["metadata"]["name"]
            if (kind, name) not in have:
                have.add((kind, name))
                result.stand_ins.append(stand_in)
                result.notes.append(
                    f"podtruth supplied a stand-in for the {kind} {name}, which {who} needs and "
                    "the manifest does not hold"
                )
        affinity = dig(spec, "affinity", "podAffinity") or {}
        terms = affinity.get(_REQUIRED) or []
        if (met := [term for term in terms if _can_be_met(term, labels)]) != terms:
            affinity[_REQUIRED] = met
            result.notes.append(
                f"{who} ran without its podAffinity, with any node as a stand-in for one that has "
                "the pods that it must be near, since those are not in this scenario"
            )
    return result


def _needs(spec: Json, own_claims: set[str]) -> list[Json]:
    account = spec.get("serviceAccountName") or spec.get("serviceAccount") or "default"
    needs = [{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": account}}]
    claims = (
        dig(volume, "persistentVolumeClaim", "claimName")
        for volume in spec.get("volumes") or ()
        if volume.get("name") not in own_claims
    )
    claimed = [merged(stock("claim.yaml"), {"metadata": {"name": name}}) for name in claims if name]
    return needs * (account != "default") + claimed


def _can_be_met(term: Json, labels: list[dict[str, str]]) -> bool:
    try:
        selector = label_selector(term["labelSelector"])
    except (AttributeError, KeyError, TypeError):
        return True  # the API server will say what is wrong with it
    return not term.get("namespaces") and any(selects(selector, one) for one in labels)
