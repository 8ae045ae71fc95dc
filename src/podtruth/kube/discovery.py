"""Where a kind lives that podtruth does not know, such as a custom resource."""

from typing import NamedTuple
from urllib.parse import quote

from podtruth.errors import UsageError
from podtruth.history.selectors import Json, dig
from podtruth.kube.client import Api
from podtruth.kube.resources import RESOURCES, Resource
from podtruth.waiting import wait_until

# A definition that was applied a moment ago takes a little while to be served.
PATIENCE_SECONDS = 10
CRDS = Resource("apiextensions.k8s.io/v1", "customresourcedefinitions", namespaced=False)


def resource_of(api: Api, api_version: str, kind: str) -> Resource:
    if (known := RESOURCES.get(kind)) and known.api_version == api_version:
        return known

    def look() -> Resource | None:
        served = api.find(f"/{'apis' if '/' in api_version else 'api'}/{api_version}") or {}
        for entry in served.get("resources", ()):
            if entry["kind"] == kind and "/" not in entry["name"]:
                return Resource(api_version, entry["name"], entry["namespaced"])
        return None

    wait_until(look, every=0.2, seconds=PATIENCE_SECONDS)
    if (found := look()) is None:
        raise UsageError(f"The cluster has no {kind} in {api_version}. Apply its definition first.")
    return found


def is_served(api: Api, name: str) -> bool:
    """Whether a client finds a CRD's kind. Many an operator looks only once, as it starts."""
    crd = api.get(CRDS.path(name=name))
    plural, _, group = name.partition(".")
    conditions = dig(crd, "status", "conditions") or ()
    established = any((c["type"], c["status"]) == ("Established", "True") for c in conditions)
    if not established or all(one["name"] != group for one in api.get("/apis")["groups"]):
        return False
    versions = [version for version in crd["spec"]["versions"] if version["served"]]
    lists = (api.find(f"/apis/{group}/{version['name']}") or {} for version in versions)
    if not all(any(e["name"] == plural for e in one.get("resources", ())) for one in lists):
        return False
    # The first request for a kind sets up its watch cache. Until that is filled, a watch or a list
    # from the cache gets 429, which the client waits out, and an operator would log as an error.
    for version in versions:
        if version["storage"]:
            api.get(f"/apis/{group}/{version['name']}/{plural}", resourceVersion="0")
    return True


class Discovered(NamedTuple):
    resource: Resource
    subresources: Json  # by name. With their settings, if the CRD can be read.
    crd: Json  # empty if it cannot
    version: Json  # the CRD's entry for the version in `resource`


def discover(api: Api, group: str, kind: str) -> Discovered | None:
    """A custom kind, in the version that needs no conversion, or else in the preferred one."""
    listed = api.find(f"/apis/{quote(group, safe='')}") or {}
    for api_version in (v["groupVersion"] for v in listed.get("versions", ())):
        entries = (api.find(f"/apis/{api_version}") or {}).get("resources", ())
        own = next((e for e in entries if e["kind"] == kind and "/" not in e["name"]), None)
        if not own:
            continue
        resource = Resource(api_version, own["name"], own["namespaced"])
        crd = api.find(CRDS.path(name=f"{resource.plural}.{group}"), absent=(403, 404)) or {}
        served = [v for v in crd.get("spec", {}).get("versions", ()) if v["served"]]
        if version := max(served, key=lambda v: bool(v["storage"]), default=None):
            resource = resource._replace(api_version=f"{group}/{version['name']}")
            return Discovered(resource, version.get("subresources") or {}, crd, version)
        parts = (e["name"].partition("/") for e in entries)
        return Discovered(
            resource, {sub: {} for of, _, sub in parts if sub and of == own["name"]}, {}, {}
        )
    return None
