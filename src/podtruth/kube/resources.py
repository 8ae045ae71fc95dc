"""Where each kind lives in the API."""

from typing import NamedTuple
from urllib.parse import quote

from podtruth.model.kinds import RECORDED


class Resource(NamedTuple):
    api_version: str
    plural: str
    namespaced: bool = True

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    def path(self, namespace: str | None = None, name: str = "", subresource: str = "") -> str:
        parts = ["/apis" if self.group else "/api", self.api_version]
        if namespace and self.namespaced:
            parts += ["namespaces", quote(namespace, safe="")]
        parts += [self.plural, quote(name, safe=""), subresource]
        return "/".join(part for part in parts if part)


RESOURCES = {
    "ConfigMap": Resource("v1", "configmaps"),
    "Lease": Resource("coordination.k8s.io/v1", "leases"),
    "PersistentVolume": Resource("v1", "persistentvolumes", namespaced=False),
    "Secret": Resource("v1", "secrets"),
    "ServiceAccount": Resource("v1", "serviceaccounts"),
} | {
    name: Resource(
        f"{kind.resource.group}/{kind.resource.version}".lstrip("/"),
        kind.resource.plural,
        kind.resource.namespaced,
    )
    for name, kind in RECORDED.items()
}


def path_of(kind: str, namespace: str | None = None, name: str = "", subresource: str = "") -> str:
    return RESOURCES[kind].path(namespace, name, subresource)
