"""What a Service's Endpoints and EndpointSlices should list: the pods that it selects.

A Service has no such status of its own, so its fields are counted from those other objects.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from msgspec.structs import replace

from podtruth.features import shown_by_objects
from podtruth.history.objects import Node, Object, Pod, Workload, selects
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import NOTHING, Json, dig, equalities
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.truth.counting import Span, Truth, count, exactly, undefined_while
from podtruth.truth.fields import Flag, counts
from podtruth.truth.keeping import Keeper, metadata
from podtruth.truth.kind import Kind
from podtruth.truth.pods import selected_pods, turned

ADDRESSES, NOT_READY = "Endpoints.addresses", "Endpoints.notReadyAddresses"
LISTED, READY, SERVING, TERMINATING = (
    f"EndpointSlices.{flag}" for flag in ("endpoints", "ready", "serving", "terminating")
)
SWAPPED = "wrongPods"
_FACTS = {
    ADDRESSES: "{} selected pod{s} {were} to get traffic",
    NOT_READY: "{} selected pod{s} {were} not ready",
    LISTED: "{} selected pod{s} had an address",
    READY: "{} selected pod{s} {were} to get traffic",
    SERVING: "{} selected pod{s} {were} ready",
    TERMINATING: "{} selected pod{s} {were} terminating",
}
_CONDITIONS = "EndpointSliceTerminatingCondition"
MAX_ADDRESSES = 1000  # an Endpoints object is cut off there
RETRY_SECONDS = 1.0  # the slices' controller waits so long when its cache is behind its own write


class Service(Workload, frozen=True, kw_only=True):
    """Its selector is NOTHING if no controller keeps its endpoints."""

    publishes_all: bool = False
    families: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()  # the names of its target ports; "" for one that needs no name


class Endpoints(Object, frozen=True, kw_only=True):
    service: str = ""
    pods: dict[str, tuple[str, ...]] = {}  # the UIDs that each field lists


class EndpointSlice(Endpoints, frozen=True, kw_only=True):
    pass


def _service(raw: Json, _: Keeper) -> Service:
    spec = raw["spec"]
    targets = (
        f"{p['targetPort']}/{p.get('protocol', 'TCP')}"
        if isinstance(p.get("targetPort"), str)
        else ""
        for p in spec.get("ports") or [{}]
    )
    return Service(
        **metadata(raw),
        selector=(spec.get("type") != "ExternalName" and equalities(spec.get("selector")))
        or NOTHING,
        publishes_all=bool(spec.get("publishNotReadyAddresses")),
        families=tuple(spec.get("ipFamilies") or ()),
        targets=tuple(targets),
    )


def _uids(entries: Iterable[Json]) -> tuple[str, ...]:
    return tuple(sorted({dig(entry, "targetRef", "uid") or "" for entry in entries}))


def _endpoints(raw: Json, _: Keeper) -> Endpoints:
    subsets = raw.get("subsets") or ()
    pods = {
        field: _uids(one for subset in subsets for one in subset.get(field.partition(".")[2]) or ())
        for field in (ADDRESSES, NOT_READY)
    }
    return Endpoints(**metadata(raw), service=raw["metadata"]["name"], pods=pods)


def _slice(raw: Json, _: Keeper) -> EndpointSlice:
    labels, entries = raw["metadata"].get("labels") or {}, raw.get("endpoints") or ()
    ours = labels.get("endpointslice.kubernetes.io/managed-by") == "endpointslice-controller.k8s.io"
    pods = {LISTED: _uids(entries)} | {
        field: _uids(e for e in entries if dig(e, "conditions", field.partition(".")[2]))
        for field in (READY, SERVING, TERMINATING)
    }
    service = labels.get("kubernetes.io/service-name", "") if ours else ""
    return EndpointSlice(**metadata(raw), service=service, pods=pods)


def lists(owner: Life[Service], replay: Replay) -> list[Life[Endpoints]]:
    return replay.indexed(_lists_by_service).get((owner.first.namespace, owner.name), [])


def _lists_by_service(replay: Replay) -> dict[tuple[str, str], list[Life[Endpoints]]]:
    found = defaultdict(list)
    for life in replay.of_kind(Endpoints):
        found[life.first.namespace, life.first.service].append(life)
    return found


def _nodes_gone(replay: Replay) -> dict[str, float]:
    return {node.name: node.gone for node in replay.of_kind(Node)}


def truth(owner: Life[Service], replay: Replay) -> dict[str, Truth]:
    if all(service.selector == NOTHING for _, _, service in owner.versions()):
        return {}
    due, kept = _due(owner, replay), lists(owner, replay)
    listed = count((span for spans in due[LISTED].values() for span in spans), "")
    cut_off = listed.steps.map(lambda n: n.high > MAX_ADDRESSES)
    truths, swaps = {}, list[Span]()
    for field, fact in _FACTS.items():
        parts = [life.state for life in kept if field in life.first.pods]
        if not parts or (field in (SERVING, TERMINATING) and not _has_conditions(replay)):
            continue
        members = combine(partial(_members, field), owner.state, *parts)
        found = truths[field] = count(
            (span for spans in due[field].values() for span in spans), fact
        )
        found.reported = members.map(lambda uids: None if uids is None else len(uids))
        if field in (ADDRESSES, NOT_READY):
            undefined_while(cut_off, [found])
        agrees = combine(
            lambda n, true: n is not None and true.allows(n), found.reported, found.steps
        )
        swaps += _strangers(members.masked(agrees, None), due[field], replay)
    if truths:
        swapped = count(swaps, "").steps.map(lambda n: int(n.high > 0))
        fact = "the right number of pods was listed, and not the right pods"
        truths[SWAPPED] = Truth(Steps.constant(exactly(0)), (fact, fact), reported=swapped)
    return truths


def _has_conditions(replay: Replay) -> bool:
    """Whether slices say which endpoints are serving and terminating, and keep those that are.

    A user's cluster may have that gate off without telling. Then no endpoint ever has either
    condition. With the gate on, that happens only while no pod is ready or terminating, and then
    the gate makes no difference.
    """
    cluster = replay.header.cluster
    untold = cluster.provider == "existing" and _CONDITIONS not in cluster.feature_gates
    if untold and shown_by_objects(_CONDITIONS, replay.version):
        return replay.indexed(_shows_conditions)
    return replay.has(_CONDITIONS)


def _shows_conditions(replay: Replay) -> bool:
    slices = (one for life in replay.of_kind(EndpointSlice) for _, _, one in life.versions())
    return any(s.service and (s.pods.get(SERVING) or s.pods.get(TERMINATING)) for s in slices)


def _members(
    field: str, service: Service | None, *parts: Endpoints | None
) -> frozenset[str] | None:
    """None while there is nothing to read, as in a namespace that is being deleted."""
    if not service or service.selector == NOTHING or service.deleting or not any(parts):
        return None
    return frozenset(uid for part in parts if part for uid in part.pods.get(field, ()))


def _due(owner: Life[Service], replay: Replay) -> dict[str, dict[str, list[Span]]]:
    """When each pod belongs in each field."""
    due: dict[str, dict[str, list[Span]]] = {field: defaultdict(list) for field in _FACTS}
    specs = owner.state.map(lambda s: replace(s or owner.first, version=0))
    gone = replay.indexed(_nodes_gone)
    keeps_terminating = _has_conditions(replay)
    for life in selected_pods(owner, replay):
        lost = gone.get(life.last.node, -FOREVER)  # slices leave out a pod whose node has gone
        for since, until, pod in life.versions():
            for a, b, service in specs.pieces(since, until):
                for field, sure in _fields(service, pod, keeps_terminating):
                    end = b if field in (ADDRESSES, NOT_READY) else min(b, max(a, lost))
                    due[field][pod.uid] += [
                        Span(a, end, pod.name, a if sure else FOREVER),
                        Span(end, b, pod.name, FOREVER),
                    ]
    return due


def _fields(service: Service, pod: Pod, keeps_terminating: bool) -> Iterator[tuple[str, bool]]:
    """Those that may list a pod, and whether they must."""
    families = service.families or pod.families
    if not selects(service.selector, pod.labels) or not set(families) & set(pod.families):
        return
    sure, ready = not pod.terminal, service.publishes_all or (pod.ready and not pod.deleting)
    if service.publishes_all or not pod.deleting:
        reachable = families[0] in pod.families and bool({"", *pod.ports} & set(service.targets))
        yield ADDRESSES if ready else NOT_READY, sure and reachable
    if keeps_terminating or service.publishes_all or not pod.deleting:
        flags = {LISTED: True, READY: ready, SERVING: pod.ready, TERMINATING: pod.deleting}
        yield from ((field, sure) for field, holds in flags.items() if holds)


def _strangers(
    members: Steps[frozenset[str] | None], due: dict[str, list[Span]], replay: Replay
) -> Iterator[Span]:
    """When a field listed a pod that had not belonged there for the allowed lag."""
    for a, b, uids in members.pieces(replay.start + replay.budget):
        for uid in uids or ():
            last = max(
                (s.end for s in due.get(uid, ()) if s.start < min(b, s.end)), default=-FOREVER
            )
            yield Span(max(a, last + replay.budget), b, uid)


SERVICE = Kind(
    record=Service,
    keep=_service,
    pods=selected_pods,
    fields=counts(" ".join(_FACTS)) | {SWAPPED: Flag()},
    about="Selected pods that have an address. The fields are those of its Endpoints and its "
    "EndpointSlices, which are not judged while there are none.",
    truth=truth,
    why_not="they select no pods, or have no endpoints yet",
    reads=("Service", "Pod", "Endpoints", "EndpointSlice", "Node"),
    through=("ReplicaSet",),  # whose canary stands in for its own
    woken=lambda it, old, new: bool(new and turned(old, new) and selects(it.selector, new.labels)),
    allowance=lambda *_: RETRY_SECONDS,
    optional=True,
    piecemeal=True,
)
ENDPOINTS = Kind(record=Endpoints, keep=_endpoints, plural="endpoints", optional=True)
SLICES = Kind(group="discovery.k8s.io", record=EndpointSlice, keep=_slice, optional=True)
