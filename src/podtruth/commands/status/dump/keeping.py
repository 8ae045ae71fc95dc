"""The raw objects of a dump -> the values that a history keeps."""

import re

import msgspec
from msgspec.structs import replace

from podtruth.commands.status.choice import SHOWN
from podtruth.commands.status.dump.moment import OneMoment
from podtruth.errors import UsageError
from podtruth.history.objects import Custom, Object, Pod
from podtruth.history.records import Header, Served
from podtruth.history.selectors import Json, dig
from podtruth.kube.discovery import Discovered
from podtruth.kube.manifest.editing import is_custom, key_in
from podtruth.kube.manifest.plan import CRD
from podtruth.kube.manifest.reading import Found
from podtruth.kube.resources import Resource
from podtruth.model.custom.keeping import keep, written
from podtruth.model.custom.kind import Kind
from podtruth.model.custom.sources import offers
from podtruth.model.kinds import RECORDED
from podtruth.record.crd import described
from podtruth.record.extract import Extractor
from podtruth.record.secrets import Secrets
from podtruth.text import one_line


def identify(found: list[Found]) -> None:
    """People remove UIDs and versions before they post. Names then say who owns what."""
    uids = {}
    for number, one in enumerate(found, 1):
        meta = one.raw["metadata"]
        place = (one.raw["kind"], str(meta.get("namespace")), meta["name"])
        if not re.fullmatch(r"[0-9a-f-]{36}", str(meta.get("uid"))):
            meta["uid"] = uids[place] = "/".join(place)
        if not str(meta.get("resourceVersion")).isdecimal():
            meta["resourceVersion"] = str(number)
        status = one.raw.get("status")
        if isinstance(status, dict) and type(status.get("observedGeneration")) is int:
            meta.setdefault("generation", status["observedGeneration"])
    for one in found:
        meta, owners = one.raw["metadata"], one.raw["metadata"].get("ownerReferences")
        for ref in (*(owners if isinstance(owners, list) else ()), one.raw.get("involvedObject")):
            if isinstance(ref, dict):
                place = (str(ref.get("kind")), str(meta.get("namespace")), str(ref.get("name")))
                ref["uid"] = uids.get(place) or ref.get("uid") or "/".join(place)


def kept_of(
    found: list[Found], header: Header, secrets: Secrets
) -> tuple[list[Object], list[Served]]:
    extract, kept, served = (
        Extractor(secrets),
        dict[str, Object](),
        dict[str, tuple[Served, Kind]](),
    )
    extract.verbatim = True
    moments = OneMoment()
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
            raise UsageError(
                f"{one.place}: {one} is not as a cluster gives it ({_fault(error)}). "
                "Take the dump again."
            ) from error
        moments.check(version, one.place)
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


def _fault(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it has no {error}"
    if isinstance(error, TypeError | AttributeError):
        return "a field has the wrong type, such as a number in quotes"
    return one_line(str(error), 100)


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
