"""Which of a manifest's custom resources are workloads, as opposed to settings."""

from collections.abc import Callable, Container, Iterable, Sequence

from podtruth.history.objects import key_of
from podtruth.history.selectors import Json, dig
from podtruth.kube.manifest.editing import has_pod_template, key_in


def workloads_among(
    resources: Sequence[Json],
    subresources: Callable[[Json], Container[str]],
    defined: Container[str],
) -> list[Json]:
    """Those that plainly have pods or, if there is none, all that have a status."""

    def plain(raw: Json) -> bool:
        sized = dig(raw, "spec", "replicas") is not None or has_pod_template(raw)
        return sized or key_in(raw) in defined or "scale" in subresources(raw)

    return list(filter(plain, resources)) or [r for r in resources if "status" in subresources(r)]


def subresources_in(crds: Iterable[Json], raw: Json) -> Container[str]:
    """By the CRDs of the same manifest. With none for it, it is taken to have a status."""
    if (spec := _definition(crds, raw)) is None:
        return {"status"}
    versions = spec.get("versions")
    listed = (dig(v, "subresources") for v in (versions if isinstance(versions, list) else ()))
    return {name for some in listed if isinstance(some, dict) for name in some}


def is_cluster_scoped(crds: Iterable[Json], raw: Json) -> bool:
    return bool(dig(_definition(crds, raw), "scope") == "Cluster")


def _definition(crds: Iterable[Json], raw: Json) -> Json | None:
    for spec in (crd.get("spec") for crd in crds):
        if key_of(str(dig(spec, "group")), str(dig(spec, "names", "kind"))) == key_in(raw):
            return spec
    return None
