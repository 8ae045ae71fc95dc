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
    for spec in (crd.get("spec") for crd in crds):
        versions = dig(spec, "versions")
        if key_of(str(dig(spec, "group")), str(dig(spec, "names", "kind"))) == key_in(raw):
            listed = (
                dig(v, "subresources") for v in (versions if isinstance(versions, list) else ())
            )
            return {name for some in listed if isinstance(some, dict) for name in some}
    return {"status"}
