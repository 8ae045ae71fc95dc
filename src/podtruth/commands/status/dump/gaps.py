"""What a dump lacks. That a thing is not in a dump does not show that it is not in the cluster."""

from collections import defaultdict
from collections.abc import Iterator

from podtruth.commands.status.choice import SHOWN
from podtruth.commands.status.dump.content import Content
from podtruth.commands.status.dump.own_status import own_account
from podtruth.commands.status.dump.ownership import MAKES, Ownership
from podtruth.history.objects import Custom, Node, Object, Pod, Workload
from podtruth.history.selectors import Json
from podtruth.kube.resources import RESOURCES
from podtruth.model.kinds import RECORDED
from podtruth.text import counted, one_line, plural

# The truth can do without these, so the workloads that read them are judged anyway.
_SPARE = ("ControllerRevision", "Namespace", "ResourceClaim", "DeviceClass")
_TOTALS = ("replicas", "active", "currentNumberScheduled")
_MAX_ERROR_NOTES = 10


class Gaps:
    def __init__(self, content: Content, objects: list[Object], ownership: Ownership) -> None:
        self._content, self._objects, self._ownership = content, objects, ownership
        self._raw = {one.raw["metadata"]["uid"]: one.raw for one in content.objects}
        self._homes: dict[str, set[str]] = defaultdict(set)
        for one in objects:
            self._homes[one.kind].add(one.namespace)
        # An error that names no kind, such as a lost connection, may have cut any list short.
        self._interrupted = any(not one.kind for one in content.unlisted)
        self._unlisted = {(one.kind, one.namespace): one.line for one in content.unlisted}
        held = {*content.whole, *self._homes}
        # Why each kind that is missing, wholly or in part, is so.
        self.kinds = {k: self._no(k) for k in RECORDED if k not in held and k not in _SPARE}
        if "Node" in held and not self._has_every_node():
            self.kinds["Node"] = "the dump holds only some of the Nodes; take it again with all"

    def lacking(self) -> dict[str, str]:
        """Why a kind, or a workload by its UID, cannot be judged."""
        why = self.kinds | {"": _absent("such object")}
        for one in self._objects:
            if flaw := self._flaw(one):
                why[one.uid] = f"it {flaw}"
                for owner in self._ownership.owners(one):
                    if owner.uid in why:  # and so are all above it
                        break
                    why[owner.uid] = f"its {one.kind} {one.name} {flaw}"
        for it in self._ownership.workloads:
            if it.uid in why:
                continue
            if missing := self._missing_below(it):
                shown = own_account(self._raw[it.uid])
                why[it.uid] = f"{shown}. But {missing}" if shown else missing
        return why

    def notes(self) -> Iterator[str]:
        for kind, _, (text, place) in self._content.unlisted[:_MAX_ERROR_NOTES]:
            what = (
                f"kubectl could not list {plural(kind)}"
                if kind in RESOURCES
                else "it may lack objects"
            )
            yield f"{place}: {what}: {text}"
        if "Node" in self.kinds and "Node" in self._homes:
            yield "It holds only some of the Nodes, so nothing is known of the others."
        if others := self._content.passed_over:
            count = counted(len(others), "document")
            yield f"Passed over, as no Kubernetes objects: {count}, such as {others[0]}."

    def _no(self, kind: str, namespace: str = "") -> str:
        lines = (
            line for (k, ns), line in self._unlisted.items() if k == kind and namespace in ("", ns)
        )
        if line := next(lines, None):
            return (
                f"the dump holds no {plural(kind)}, as kubectl could not list them ({line.place}); "
                "take it again with an account that may"
            )
        return _absent(plural(kind))

    def _has_every_node(self) -> bool:
        """People attach the one Node that they suspect. A pod outlives its Node by a minute only.

        So a pod on a Node that is not in the dump shows a gap in the dump, unless the Nodes are
        known to be a whole list.
        """
        content = self._content
        if "Node" in content.whole or (content.nodes_with_pods and not self._interrupted):
            return True
        names = {one.name for one in self._objects if isinstance(one, Node)}
        used = {one.node for one in self._objects if isinstance(one, Pod) and one.active}
        wanted = max(
            (it.reported("desiredNumberScheduled") for it in self._ownership.workloads), default=0
        )
        return used - {""} <= names and wanted <= len(names)

    def _flaw(self, it: Object) -> str:
        """Of an object that is not as a cluster of today holds it."""
        if not (it.kind in SHOWN or isinstance(it, Pod | Custom)):
            return ""
        raw = self._raw[it.uid]
        if it.kind in RESOURCES and raw["apiVersion"] != RESOURCES[it.kind].api_version:
            return (
                f"is of the old API version {one_line(raw['apiVersion'], 60)}, whose fields may "
                f"mean other things; take the dump again as {RESOURCES[it.kind].api_version}"
            )
        if _is_export(raw, custom=isinstance(it, Custom)):
            return "has no status, like a manifest or an export; give the output of kubectl get"
        return ""

    def _missing_below(self, it: Workload) -> str:
        """Whether its pods, or the workloads that it makes them through, were left out."""
        between, home = MAKES.get(it.kind), it.namespace
        needed = [kind for kind in (None if it.kind == "CronJob" else "Pod", between) if kind]
        for kind in needed:
            if kind in self.kinds:
                return self.kinds[kind]
            if (kind, home) in self._unlisted and home not in self._homes[kind]:
                return self._no(kind, home)
        total = max(map(it.reported, _TOTALS))
        if not total:
            return ""
        if between and not self._ownership.between(it):
            return _absent(f"{plural(between)} of it")
        if it.kind == "CronJob":
            reasons = map(self._missing_below, self._ownership.between(it))
            return next(filter(None, reasons), "")
        if home in self._content.whole.get("Pod", ()):
            return ""
        if home not in self._homes["Pod"]:
            return _absent(f"Pods of the namespace {home}")
        if isinstance(it, Custom):  # its pods may be any number of owners away
            return ""
        there = len(self._ownership.pods(it))
        listed = home in self._content.listed.get("Pod", ()) and not self._interrupted
        if not there:
            return _absent("Pods of it")
        if there < total and not listed:
            return f"the dump holds only {there} of its {total} Pods; take it again with all"
        return ""


def _absent(what: str) -> str:
    return f"the dump holds no {what}; take it again with them"


def _is_export(raw: Json, *, custom: bool) -> bool:
    """The API server gives every built-in workload a status, if only an empty one."""
    status = raw.get("status")
    if status is None and not custom:
        return True
    says_something = isinstance(status, dict) and any(status.values())
    return not (says_something or raw["metadata"].get("creationTimestamp"))
