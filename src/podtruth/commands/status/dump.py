"""What people attach to a bug report -> a history of one moment."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from podtruth.commands.status.choice import SHOWN
from podtruth.errors import UsageError
from podtruth.history.objects import ControllerRevision, Custom, Object, Owner, Pod, Workload
from podtruth.history.records import Clock, Header, History, Record, Seen, Served, Synced, Unwatched
from podtruth.history.selectors import Json, dig
from podtruth.kube.discovery import Discovered
from podtruth.kube.manifest.editing import is_custom, key_in
from podtruth.kube.manifest.plan import CRD
from podtruth.kube.manifest.reading import DumpContent, Found, read_dump
from podtruth.kube.resources import Resource
from podtruth.model.custom.keeping import keep, written
from podtruth.model.custom.kind import Kind
from podtruth.model.custom.sources import offers
from podtruth.model.fields import Time
from podtruth.model.keeping import epoch
from podtruth.model.kinds import RECORDED
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.record.crd import described
from podtruth.record.extract import Extractor
from podtruth.record.secrets import Secrets
from podtruth.text import one_line, plural
from podtruth.versions import NEWEST_TESTED, Version

NOW = 1.0  # the dump's moment, on the history's clock
_STAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")
# Times that had passed when the dump was taken. A deletionTimestamp may lie ahead.
_PAST = (
    *("creationTimestamp", "lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime"),
    *("lastTimestamp", "lastObservedTime", "eventTime", "renewTime", "startTime", "startedAt"),
    *("finishedAt", "completionTime", "time"),
)
# The truth can do without these, so the workloads that read them are judged anyway.
_SPARE = ("ControllerRevision", "Namespace", "ResourceClaim", "DeviceClass")
_TOTALS = ("replicas", "active", "currentNumberScheduled")


class Dump(NamedTuple):
    history: History
    lacking: dict[str, str]  # why a kind, or a workload by its UID, cannot be judged
    notes: tuple[str, ...]


def read(sources: list[str], header: Header, version: str | None, secrets: Secrets) -> Dump:
    """`secrets` learns the dump's private text."""
    contents = [read_dump(source) for source in dict.fromkeys(sources)]
    found = [one for content in contents for one in content.objects]
    if not found:
        raise UsageError(
            f"{' and '.join(sources)} holds no objects. Give the output of "
            "`kubectl get all,controllerrevisions,quota,events,nodes -o yaml`."
        )
    _identify(found)
    objects, served = _kept(found, header, secrets)
    moment = max((t for one in found for t in _times(one.raw)), default=0.0)
    notes = [
        f"The dump's time is taken to be {Time().show(int(moment))}, the latest in it. One moment "
        "cannot prove a lag, so a status that disagrees is undecided."
    ]
    version = version or next(filter(None, (c.version for c in contents)), None) or _version(found)
    if not version:
        version = str(NEWEST_TESTED)
        notes.append(f"It tells no version, so {version} is assumed. Give one with --kubernetes.")
    held = {kind for content in contents for kind in content.kinds} | {o.kind for o in objects}
    absent = [kind for kind in RECORDED if kind not in (*held, *_SPARE)]
    if stand_ins := list(_revisions(objects)):
        notes.append("It holds no ControllerRevisions, so each updateRevision is taken on trust.")
    records: list[Record] = [
        *served,
        *(Seen(0, "list", kept) for kept in (*objects, *stand_ins)),
        *(Unwatched(0, kind, False, "not in the dump") for kind in absent),
        Synced(NOW / 2, ordered=False),
        Clock(0, max(moment - NOW, 0), max(moment - NOW, 0) + 1),
    ]
    lacking = {kind: _absent(plural(kind)) for kind in absent} | {"": _absent("such object")}
    cluster = replace(header.cluster, version=version)
    history = History(replace(header, cluster=cluster), records)
    return Dump(history, lacking | dict(_without_pods(objects, held, contents)), tuple(notes))


def _absent(what: str) -> str:
    return f"the dump holds no {what}; take it again with them"


def _identify(found: list[Found]) -> None:
    """People remove UIDs and versions before they post. Names then say who owns what."""
    uids = {}
    for number, one in enumerate(found, 1):
        meta = one.raw["metadata"]
        place = (one.raw["kind"], str(meta.get("namespace")), meta["name"])
        if not re.fullmatch(r"[0-9a-f-]{36}", str(meta.get("uid"))):
            meta["uid"] = uids[place] = "/".join(place)
        if not str(meta.get("resourceVersion")).isdecimal():
            meta["resourceVersion"] = str(number)
    for one in found:
        meta, owners = one.raw["metadata"], one.raw["metadata"].get("ownerReferences")
        for ref in (*(owners if isinstance(owners, list) else ()), one.raw.get("involvedObject")):
            if isinstance(ref, dict):
                place = (str(ref.get("kind")), str(meta.get("namespace")), str(ref.get("name")))
                ref["uid"] = uids.get(place) or ref.get("uid") or "/".join(place)


def _kept(
    found: list[Found], header: Header, secrets: Secrets
) -> tuple[list[Object], list[Served]]:
    extract, kept, served = (
        Extractor(secrets),
        dict[str, Object](),
        dict[str, tuple[Served, Kind]](),
    )
    extract.verbatim = True
    crds = [one.raw for one in found if key_in(one.raw) == CRD]
    for one in found:
        raw, key = _as_core_event(one.raw), key_in(one.raw).removesuffix(".events.k8s.io")
        try:
            if is_custom(raw):
                record, kind = served.get(key) or _describe(raw, crds, header)
                version: Object = (custom := keep(kind, raw))
                names = tuple(sorted({*record.written, *written(custom, raw)}))
                served[key] = replace(record, written=names), kind
            elif key in RECORDED and (key != "Event" or raw.get("type") == "Warning"):
                version = extract(key, raw)
            else:
                continue
            version = msgspec.json.decode(msgspec.json.encode(version), type=type(version))
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            what = (
                f"it has no {error}" if isinstance(error, KeyError) else one_line(str(error), 100)
            )
            raise UsageError(
                f"{one.place}: {one} is not as a cluster gives it ({what}). Take the dump again."
            ) from error
        if version.uid not in kept or kept[version.uid].version < version.version:
            kept[version.uid] = version
    makers = (o for o in kept.values() if isinstance(o, Pod | Custom) or o.kind in SHOWN)
    owning = {o.parent.key for o in makers if o.parent}
    wanted = owning | set(offers(header.kinds))
    objects = [
        o for o in kept.values() if not isinstance(o, Custom) or o.kind in wanted or o.replicas
    ]
    return objects, [
        replace(record, owns_pods=key in owning) for key, (record, _) in served.items()
    ]


def _as_core_event(raw: Json) -> Json:
    if raw["kind"] != "Event" or "regarding" not in raw:
        return raw
    names = {
        "involvedObject": "regarding",
        "message": "note",
        "lastTimestamp": "deprecatedLastTimestamp",
    }
    return raw | {old: raw[new] for old, new in names.items() if raw.get(new)}


def _describe(raw: Json, crds: list[Json], header: Header) -> tuple[Served, Kind]:
    group, _, name = raw["apiVersion"].partition("/")
    named = (
        c
        for c in crds
        if (dig(c, "spec", "group"), dig(c, "spec", "names", "kind")) == (group, raw["kind"])
    )
    crd = next(named, {})
    version: Json = next((v for v in dig(crd, "spec", "versions") or () if v["name"] == name), {})
    subresources = version.get("subresources") or {"status": {}}
    found = Discovered(
        resource=Resource(raw["apiVersion"], ""),
        subresources=subresources,
        version=version,
        crd=crd,
    )
    return described(key_in(raw), found, offers(header.kinds).get(key_in(raw)))


def _times(value: Any) -> Iterator[float]:
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(item, dict | list):
            yield from _times(item) if key not in ("annotations", "labels", "data") else ()
        elif key in _PAST and isinstance(item, str) and _STAMP.fullmatch(item):
            with suppress(ValueError):
                yield epoch(item) or 0


def _version(found: list[Found]) -> str | None:
    """The controller manager's image tells it. Failing that, no kubelet is newer."""
    pods = (one.raw for one in found if one.raw["kind"] == "Pod")
    images = " ".join(str(c.get("image")) for pod in pods for c in pod["spec"]["containers"])
    kubelets = " ".join(str(dig(one.raw, "status", "nodeInfo", "kubeletVersion")) for one in found)
    number = r"v(\d{1,4}\.\d{1,4}\.\d{1,4})"
    told = re.findall(rf"kube-controller-manager[\w-]*:{number}", images) or re.findall(
        number, kubelets
    )
    return max(told, key=Version.parse, default=None)


def _revisions(objects: list[Object]) -> Iterator[ControllerRevision]:
    """`kubectl get all` leaves them out. A status that is up to date names the latest one."""
    had = {o.controller for o in objects if isinstance(o, ControllerRevision)}
    for it in objects:
        if isinstance(it, StatefulSet) and it.uid not in had:
            pods = (o for o in objects if isinstance(o, Pod) and o.controller == it.uid)
            names = {it.current_revision, it.update_revision, *(pod.revision for pod in pods)}
            seen = it.reported("observedGeneration") == it.generation
            owners = (Owner(it.kind, it.name, it.uid, controller=True),)
            for name in sorted(names - {""}):
                yield ControllerRevision(
                    uid=f"{it.uid}/{name}",
                    name=name,
                    version=it.version,
                    namespace=it.namespace,
                    owners=owners,
                    template=it.template if seen and name == it.update_revision else name,
                )


def _without_pods(
    objects: list[Object], held: set[str], contents: list[DumpContent]
) -> Iterator[tuple[str, str]]:
    """A dump of some pods says nothing of a workload that counts pods and has none in it."""
    if "Pod" not in held:
        yield from ((o.uid, _absent("Pods")) for o in objects if isinstance(o, Custom))
        return
    homes = {o.namespace for o in objects if isinstance(o, Pod)}
    whole = any("Pod" in content.kinds for content in contents)
    parents = {o.controller for o in objects if o.kind == "ReplicaSet"}
    for it in objects:
        if isinstance(it, Workload) and any(map(it.reported, _TOTALS)):
            if it.namespace not in homes and not whole:
                yield it.uid, _absent(f"Pods of the namespace {it.namespace}")
            elif it.kind == "Deployment" and it.uid not in parents:
                yield it.uid, _absent("ReplicaSets of it")
