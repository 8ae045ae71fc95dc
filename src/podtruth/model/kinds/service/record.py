"""What a history keeps of a Service, its Endpoints and its EndpointSlices."""

from collections.abc import Iterable

from podtruth.history.objects import Object, Value, Workload
from podtruth.history.selectors import NOTHING, Json, dig, equalities
from podtruth.model.keeping import Keeper, metadata

ADDRESSES, NOT_READY = "Endpoints.addresses", "Endpoints.notReadyAddresses"
LISTED, READY, SERVING, TERMINATING = (
    f"EndpointSlices.{flag}" for flag in ("endpoints", "ready", "serving", "terminating")
)
# The controller manager's name in managedFields, and those of the programs that have it built in.
_MANAGERS = ("kube-controller-manager", "k3s", "kubelite")


class Service(Workload, frozen=True, kw_only=True):
    """Its selector is NOTHING if no controller keeps its endpoints."""

    publishes_all: bool = False
    families: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()  # the names of its target ports; "" for one that needs no name
    # The fingerprint of each port's name and protocol, and its target: a number, or as in
    # `targets`.
    ports: tuple[tuple[str, int | str], ...] | None = None


class Subset(Value, frozen=True):
    """Some addresses, and the ports that they all have. A slice is one, and Endpoints have many."""

    ports: tuple[tuple[str, int], ...]  # the fingerprint of its name and protocol, and its number
    addresses: tuple[tuple[str, str], ...]  # a pod's UID, and the fingerprint of the address
    # Each address's nodeName, zone and hostname. Older histories lack them.
    homes: tuple[tuple[str, str, str], ...] = ()


class Endpoints(Object, frozen=True, kw_only=True):
    service: str = ""
    pods: dict[str, tuple[str, ...]] = {}  # the UIDs that each field lists
    subsets: tuple[Subset, ...] = ()
    edited: bool = False  # somebody other than its controller wrote the addresses


class EndpointSlice(Endpoints, frozen=True, kw_only=True):
    pass


def _port_key(port: Json, keeper: Keeper) -> str:
    return keeper.disguise(f"{port.get('name') or ''}/{port.get('protocol', 'TCP')}")


def _target(port: Json) -> int | str:
    target = port.get("targetPort") or port["port"]
    return f"{target}/{port.get('protocol', 'TCP')}" if isinstance(target, str) else int(target)


def _subset(ports: list[Json] | None, entries: list[tuple[Json, str]], keeper: Keeper) -> Subset:
    return Subset(
        tuple((_port_key(port, keeper), port.get("port") or 0) for port in ports or ()),
        tuple((dig(entry, "targetRef", "uid") or "", keeper.disguise(ip)) for entry, ip in entries),
        tuple(
            (e.get("nodeName", ""), e.get("zone", ""), e.get("hostname", "")) for e, _ in entries
        ),
    )


def read_service(raw: Json, keeper: Keeper) -> Service:
    spec = raw["spec"]
    ports = tuple((_port_key(port, keeper), _target(port)) for port in spec.get("ports") or ())
    return Service(
        **metadata(raw),
        selector=(spec.get("type") != "ExternalName" and equalities(spec.get("selector")))
        or NOTHING,
        publishes_all=bool(spec.get("publishNotReadyAddresses")),
        families=tuple(spec.get("ipFamilies") or ()),
        targets=tuple(target if isinstance(target, str) else "" for _, target in ports) or ("",),
        ports=ports,
    )


def _uids(entries: Iterable[Json]) -> tuple[str, ...]:
    return tuple(sorted({dig(entry, "targetRef", "uid") or "" for entry in entries}))


def read_endpoints(raw: Json, keeper: Keeper) -> Endpoints:
    subsets = raw.get("subsets") or ()
    pods = {
        field: _uids(one for subset in subsets for one in subset.get(field.partition(".")[2]) or ())
        for field in (ADDRESSES, NOT_READY)
    }
    kept = []
    for subset in subsets:
        entries = (*(subset.get("addresses") or ()), *(subset.get("notReadyAddresses") or ()))
        kept.append(_subset(subset.get("ports"), [(one, one["ip"]) for one in entries], keeper))
    edited = any(
        "f:subsets" in (writer.get("fieldsV1") or ()) and writer.get("manager") not in _MANAGERS
        for writer in raw["metadata"].get("managedFields") or ()
    )
    name = raw["metadata"]["name"]
    return Endpoints(**metadata(raw), service=name, pods=pods, subsets=tuple(kept), edited=edited)


def read_slice(raw: Json, keeper: Keeper) -> EndpointSlice:
    labels, entries = raw["metadata"].get("labels") or {}, raw.get("endpoints") or ()
    ours = labels.get("endpointslice.kubernetes.io/managed-by") == "endpointslice-controller.k8s.io"
    pods = {LISTED: _uids(entries)} | {
        field: _uids(e for e in entries if dig(e, "conditions", field.partition(".")[2]))
        for field in (READY, SERVING, TERMINATING)
    }
    service = labels.get("kubernetes.io/service-name", "") if ours else ""
    addresses = [(one, ip) for one in entries for ip in one.get("addresses") or ()]
    subsets = (_subset(raw.get("ports"), addresses, keeper),) if ours else ()
    return EndpointSlice(**metadata(raw), service=service, pods=pods, subsets=subsets)
