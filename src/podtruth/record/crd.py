"""What a CRD says about the status of its kind."""

from msgspec.structs import replace

from podtruth.history.records import Served
from podtruth.history.selectors import Json, dig
from podtruth.kube.discovery import Discovered
from podtruth.model.custom.convention import CONVENTION
from podtruth.model.custom.keeping import paths
from podtruth.model.custom.kind import Kind
from podtruth.model.custom.lookup import recorded_as
from podtruth.model.custom.sources import SHIPPED, USER, Offer
from podtruth.model.keeping import epoch


def described(key: str, found: Discovered, offer: Offer | None) -> tuple[Served, Kind]:
    scale = found.subresources.get("scale") or {}
    schema = dig(found.version, "schema", "openAPIV3Schema") or {}
    served = Served(
        t=0,
        kind=key,
        scale=scale.get("statusReplicasPath", "").removeprefix(".status."),
        scale_selector=scale.get("labelSelectorPath", "").removeprefix("."),
        replicas=scale.get("specReplicasPath", "").removeprefix("."),
        has_status="status" in found.subresources,
        created=epoch(dig(found.crd, "metadata", "creationTimestamp")) or 0,
        package=offer.source if offer and offer.source not in (USER, SHIPPED) else "",
    )
    kind = recorded_as(served, offer)
    columns = {c.get("jsonPath") for c in found.version.get("additionalPrinterColumns") or ()}
    promised = {served.scale, *(name for name in CONVENTION if f".status.{name}" in columns)}
    # A schema often has fields that no code fills. But readers take this one's absence for none.
    if dig(schema, "properties", "status", "properties", "readyReplicas", "type") == "integer":
        promised.add("readyReplicas")
    for name in offer.kind.fields if offer else ():
        below = (step for key in name.split(".") for step in ("properties", key))
        if dig(schema, "properties", "status", *below):
            promised.add(name)
    kept = sorted(paths(kind))
    pruned = tuple(path for path in kept if schema and not _allows(schema, path.partition("[")[0]))
    return replace(
        served, kept=tuple(kept), promised=tuple(sorted(promised - {""})), pruned=pruned
    ), kind


def _allows(schema: Json, path: str) -> bool:
    for key in path.split("."):
        below = dig(schema, "properties", key)
        if below is None:
            return bool(
                schema.get("x-kubernetes-preserve-unknown-fields")
                or schema.get("additionalProperties")
            )
        schema = below
    return True
