"""Finding the custom resources that no pod leads to, because no operator has acted on them.

The recorder learns of a custom kind from the owners of pods. A resource whose operator is not
installed, or is down, has no pods, so a gate on its namespace would open without it. Here every
custom kind that the account may list is listed.

Most of what that finds is configuration: a ServiceMonitor, a VirtualService, a Tekton Task. Nobody
ever writes a status for those, although their CRDs may well declare one. So an empty status proves
nothing by itself. A resource holds the gate only with some evidence that an answer is due: its spec
asks for pods, or its CRD tells readers to look at its status.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from podtruth.commands.status.choice import Choice, Target
from podtruth.history.selectors import Json, dig
from podtruth.kube.client import Api, ApiError
from podtruth.kube.discovery import CRDS
from podtruth.kube.resources import Resource

# While the gate is shut anyway, it lists again only this often.
SCAN_SECONDS = 5.0
_SIDE_BY_SIDE = 8
# The groups of Kubernetes' own that have a dot in their name, and kinds within a namespace.
_BUILT_IN = {
    f"{name}.k8s.io"
    for name in (
        *("authorization", "certificates", "coordination", "discovery", "events", "metrics"),
        *("networking", "rbac.authorization", "resource", "scheduling", "storage"),
    )
}
_DEEPEST = 6
_OF_PODS = {"containers", "replicas", "podTemplate", "podSpec"}
_OF_PODS_AT_THE_TOP = {"image", "size", "instances"}
_OF_PROGRESS = {"phase", "ready", "replicas", "readyReplicas", "availableReplicas"}
_NOT_THERE_YET = ("pending", "creating", "provisioning", "initializing", "failed", "error")


class CustomKind(NamedTuple):
    key: str
    resource: Resource
    words: tuple[str, ...]  # by which kubectl knows it
    subresources: frozenset[str]

    def is_meant_by(self, target: Target) -> bool:
        if target.key or target.built_in:
            return target.key == self.key
        return target.word in self.words and target.is_in(self.resource.group)


class Unanswered(NamedTuple):
    uid: str
    key: str
    namespace: str
    name: str
    why: str


class Scan(NamedTuple):
    present: dict[str, tuple[str, str, str]] = {}  # by UID: kind, namespace and name
    unanswered: tuple[Unanswered, ...] = ()
    with_pods: frozenset[str] = frozenset()  # kinds that are to be judged by their pods
    silent: frozenset[str] = frozenset()  # kinds with no status, that are taken for configuration
    unreadable: frozenset[str] = frozenset()
    failed: str = ""  # why it is not whole, if trying again may help


def asks_for_pods(raw: Json) -> bool:
    """Not within a list: there a policy has its patterns, and a pipeline its steps."""

    def mentions(part: Any, left: int) -> bool:
        if not (left and isinstance(part, dict)):
            return False
        return bool(part.keys() & _OF_PODS) or any(mentions(v, left - 1) for v in part.values())

    spec = raw.get("spec")
    return isinstance(spec, dict) and bool(
        spec.keys() & _OF_PODS_AT_THE_TOP or mentions(spec, _DEEPEST)
    )


def custom_kinds(api: Api) -> list[CustomKind]:
    """From discovery, which every account may read. An API that is down is left out."""
    groups = (api.find("/apis", absent=(403, 404)) or {}).get("groups") or ()
    versions = [
        version["groupVersion"]
        for group in groups
        if "." in group["name"] and group["name"] not in _BUILT_IN
        for version in group["versions"]  # the preferred one comes first
    ]
    with ThreadPoolExecutor(_SIDE_BY_SIDE) as pool:
        lists = list(pool.map(lambda v: api.find(f"/apis/{v}", absent=(403, 404, 503)), versions))
    found: dict[str, CustomKind] = {}
    for version, listed in zip(versions, lists, strict=True):
        entries = (listed or {}).get("resources") or ()
        parts = [entry["name"].partition("/") for entry in entries]
        for entry in entries:
            if entry["namespaced"] and "watch" in entry["verbs"] and "/" not in entry["name"]:
                key = f"{entry['kind']}.{version.partition('/')[0]}"
                words = (entry["name"], entry["kind"].lower(), *entry.get("shortNames", ()))
                below = frozenset(sub for of, _, sub in parts if sub and of == entry["name"])
                kind = CustomKind(key, Resource(version, entry["name"]), words, below)
                found.setdefault(key, kind)
    return list(found.values())


class Scanner:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._crds: dict[str, Json | None] = {}
        self._forbidden: set[str] = set()
        self.due = 0.0

    def scan(self, kinds: list[CustomKind], choice: Choice) -> Scan:
        query = {"labelSelector": choice.selector_text} if choice.selector else {}
        failures, broken = list[str](), set[str]()

        def objects(kind: CustomKind) -> list[Json]:
            try:
                return self._api.list(kind.resource.path(choice.namespace), **query).items
            except ApiError as error:
                if error.status == 403:
                    self._forbidden.add(kind.key)
                elif error.status in (0, 429):
                    failures.append(f"{kind.resource.plural} cannot be listed: {error}")
                elif error.status != 404:  # such as a conversion webhook that is down
                    broken.add(kind.key)
                return []

        kinds = [kind for kind in kinds if kind.key not in self._forbidden]
        with ThreadPoolExecutor(_SIDE_BY_SIDE) as pool:
            listed = list(pool.map(objects, kinds))
        present, unanswered, with_pods, silent = {}, [], set(), set()
        for kind, items in zip(kinds, listed, strict=True):
            for raw in items:
                meta = raw["metadata"]
                place = kind.key, meta["namespace"], meta["name"]
                if not choice.admits(*place):
                    continue
                present[meta["uid"]] = place
                why = "" if "deletionTimestamp" in meta else self._unanswered(kind, raw)
                if "scale" in kind.subresources:
                    with_pods.add(kind.key)
                if why:
                    unanswered.append(Unanswered(meta["uid"], *place, why))
                elif "status" in kind.subresources and not raw.get("status"):
                    silent.add(kind.key)
        self.due = time.monotonic() + SCAN_SECONDS
        return Scan(
            present,
            tuple(unanswered),
            frozenset(with_pods),
            frozenset(silent),
            frozenset(self._forbidden | broken),
            "".join(failures[:1]),
        )

    def _unanswered(self, kind: CustomKind, raw: Json) -> str:
        if kind.key not in self._crds:
            path = CRDS.path(name=f"{kind.resource.plural}.{kind.resource.group}")
            self._crds[kind.key] = self._api.find(path, absent=(403, 404))
        versions = dig(self._crds[kind.key], "spec", "versions") or ()
        name = kind.resource.api_version.partition("/")[2]
        version: Json = next((one for one in versions if one["name"] == name), {})
        return unanswered(raw, version, kind.subresources)


def unanswered(raw: Json, version: Json, subresources: frozenset[str]) -> str:
    """What shows that its spec has not been carried out. `version` is its CRD's, if readable."""
    status = raw["status"] if isinstance(raw.get("status"), dict) else {}
    schema = dig(version, "schema", "openAPIV3Schema") or {}
    of_pods = asks_for_pods(raw) or "scale" in subresources
    if not status:
        declared = dig(schema, "properties", "status")
        # The API server drops a status that the schema lacks, so such a kind is a mere template.
        kept = not schema or declared or schema.get("x-kubernetes-preserve-unknown-fields")
        columns = (column["jsonPath"] for column in version.get("additionalPrinterColumns") or ())
        promised = any(path.startswith(".status") for path in columns) or bool(
            _OF_PROGRESS & set(dig(declared, "properties") or ())
        )
        due = (of_pods and kept) or promised
        return "it has no status and no pods, so no operator has acted on it" if due else ""
    seen, generation = status.get("observedGeneration"), raw["metadata"].get("generation", 0)
    if "status" in subresources and type(seen) is int and seen < generation:
        return f"its operator has yet to see generation {generation}"
    if not of_pods:
        return ""
    for field in ("phase", "state"):
        if str(status.get(field)).lower() in _NOT_THERE_YET:
            return f"it has no pods, and its {field} is {status[field]}"
    conditions = status["conditions"] if isinstance(status.get("conditions"), list) else []
    for one in conditions:
        if dig(one, "type") in ("Ready", "Available") and str(one.get("status")) != "True":
            return f"it has no pods, and is not {one['type']}"
    return ""
