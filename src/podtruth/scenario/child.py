"""The verbs of an object that a controller keeps for a workload, such as a slice or a claim."""

from podtruth.errors import UsageError
from podtruth.history.marks import NO_SCHEDULER, PIN
from podtruth.history.objects import Object
from podtruth.history.records import Subject
from podtruth.history.selectors import Json
from podtruth.kube.client import JSON_PATCH, STRATEGIC
from podtruth.kube.manifest.editing import merged
from podtruth.kube.manifest.scrub import scrubbed_operations, scrubbed_patch
from podtruth.model.kinds.service.record import Endpoints
from podtruth.providers.terms import LackingError
from podtruth.scenario.stage import Stage

CHILDREN = (
    "Pod",
    "ReplicaSet",
    "Job",
    "ControllerRevision",
    "PersistentVolumeClaim",
    "Endpoints",
    "EndpointSlice",
)


def children(stage: Stage, parent: Subject, kind: str) -> list[Object]:
    """Those that are not being deleted, the oldest first."""
    if kind not in CHILDREN:
        raise UsageError(f"child() takes one of {', '.join(CHILDREN)}; not {kind!r}.")

    def belongs(one: Object) -> bool:
        if isinstance(one, Endpoints):
            return one.service == parent.name
        if kind == "PersistentVolumeClaim":  # named after its template and its pod
            return one.name.rpartition("-")[0].endswith(f"-{parent.name}")
        return one.controller == parent.uid

    present = (one for one in stage.recorder.current(Object) if one.kind == kind)
    found = (one for one in present if belongs(one) and not one.deleting)
    return sorted(found, key=lambda one: (one.created, one.name))


class Child:
    def __init__(self, stage: Stage, version: Object | Subject, parent: Subject) -> None:
        self._stage, self._parent = stage, parent
        self._subject = Subject(version.kind, version.name, version.uid)
        self.name, self.uid = version.name, version.uid
        self._path = stage.path(version.kind, version.name)

    def __repr__(self) -> str:
        return f"<{self._subject}>"

    def delete(self) -> None:
        """Ask for its deletion. Its own dependents go in the background."""
        self._act("delete", policy="Background")
        self._stage.api.delete(self._path, self.uid, propagationPolicy="Background")

    def edit(self, patch: Json | list[Json]) -> None:
        """Patch the whole object behind its controller's back. A list is a JSON patch."""
        stage = self._stage
        stage.ledger.add(self._path, self.uid)  # its owner may let go of it
        if isinstance(patch, list):
            self._act("edit", patch=scrubbed_operations(patch))
            same = {"op": "test", "path": "/metadata/uid", "value": self.uid}
            stage.wrote(stage.api.patch(self._path, [same, *patch], JSON_PATCH))
            return
        if patch.get("metadata", {}).get("finalizers") and not stage.terms.ours:
            raise LackingError("podtruth sets no finalizer on an existing cluster")
        stage.recorder.secrets.learn(patch)
        self._act("edit", patch=scrubbed_patch(patch))
        guarded = patch | {"metadata": patch.get("metadata", {}) | {"uid": self.uid}}
        stage.wrote(stage.api.patch(self._path, guarded))

    def copy(self, name: str, patch: Json | None = None) -> "Child":
        """Create another like it, with the same owners, and with a patch merged in.

        A pod's copy is never scheduled. So nothing writes to it, and its creation is all that a
        controller hears of.
        """
        stage, raw = self._stage, self._stage.api.get(self._path)
        kept = ("labels", "annotations", "ownerReferences", "finalizers")
        metadata = {key: raw["metadata"][key] for key in kept if key in raw["metadata"]}
        raw = merged(raw | {"metadata": metadata | {"name": name}}, {"status": None})
        if raw["kind"] == "Pod":
            raw = merged(raw, {"spec": {"nodeName": None, "schedulerName": NO_SCHEDULER}})
        raw = merged(raw, patch or {})
        if raw["metadata"].get("finalizers") and not stage.terms.ours:
            raise LackingError("podtruth sets no finalizer on an existing cluster")
        self._act("copy", name=name, patch=scrubbed_patch(patch or {}))
        uid = stage.create(raw)["metadata"]["uid"]
        return Child(stage, Subject(self._subject.kind, name, uid), self._parent)

    def pin(self) -> None:
        """Add a finalizer, so that it outlasts its deletion until the scenario is over."""
        if not self._stage.terms.ours:
            raise LackingError("podtruth sets no finalizer on an existing cluster")
        self._act("pin")
        patch = {"metadata": {"uid": self.uid, "finalizers": [PIN]}}
        self._stage.api.patch(self._path, patch, STRATEGIC)

    def _act(self, verb: str, **detail: object) -> None:
        self._stage.act(verb, self._subject, child_of=self._parent.uid, **detail)
