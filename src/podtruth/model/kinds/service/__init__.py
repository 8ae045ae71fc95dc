"""What a Service's Endpoints and EndpointSlices should list: the pods that it selects.

A Service has no such status of its own, so its fields are counted from those other objects.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple, cast

from msgspec.structs import replace

from podtruth.features import shown_by_objects
from podtruth.history.objects import Node, Pod, selects
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import NOTHING
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.model.controller import ControllerModel
from podtruth.model.counting import Span, Truth, count, exactly, undefined_while
from podtruth.model.fields import Flag, counts
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.kinds.service.record import (
    ADDRESSES,
    LISTED,
    NOT_READY,
    READY,
    SERVING,
    TERMINATING,
    Endpoints,
    EndpointSlice,
    Service,
    read_endpoints,
    read_service,
    read_slice,
)
from podtruth.model.lag import Cause, Lag, always
from podtruth.model.pods import selected_pods, turned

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
_CUTS_OFF = "1.22.0"  # earlier releases list every address
_CUT_OFF = "an Endpoints object is cut off at 1,000 addresses, and they had or may have had more"
# The slices' controller waits so long when its cache is behind its own write: defaultSyncBackOff in
# endpointslice_controller.go.
RETRY_SECONDS = 1.0


def lists(owner: Life[Service], replay: Replay) -> list[Life[Endpoints]]:
    """Its Endpoints and slices, each for as long as it was this Service's: see `_stays`."""
    return replay.indexed(_lists_by_service).get((owner.first.namespace, owner.name), [])


def lists_of(owner: Life[Service], replay: Replay, kind: str) -> list[Life[Endpoints]]:
    return [life for life in lists(owner, replay) if life.first.kind == kind]


def is_kept_up(service: Service | None) -> bool:
    """Whether the controllers owe it Endpoints and slices."""
    return bool(service and service.selector != NOTHING and not service.deleting)


def in_use(part: Endpoints | None) -> bool:
    """One that only a finalizer keeps is no longer the Service's, and is not kept up to date."""
    return bool(part and not part.deleting)


def _lists_by_service(replay: Replay) -> dict[tuple[str, str], list[Life[Endpoints]]]:
    found = defaultdict(list)
    for life in replay.of_kind(Endpoints):
        for stay in _stays(life):
            found[stay.first.namespace, stay.first.service].append(stay)
    return found


def _stays(life: Life[Endpoints]) -> list[Life[Endpoints]]:
    """A slice's life, cut wherever its labels give it to another Service, or to none.

    Both the controller and kube-proxy find a Service's slices by label. So to the Service that a
    slice leaves it is as good as gone, and to the one that it joins it is new.
    """
    if all(part.service == life.first.service for _, _, part in life.versions()):
        return [life]
    stays = [Life(life.born, life.first)]
    for t, _, part in life.versions():
        if part.service != stays[-1].first.service:
            stays[-1].add(t, stays[-1].last, gone=True)
            stays.append(Life(t, part))
        stays[-1].add(t, part, gone=False)
    if life.gone < FOREVER:
        stays[-1].add(life.gone, stays[-1].last, gone=True)
    return stays


def _nodes_gone(replay: Replay) -> dict[str, float]:
    return {node.name: node.gone for node in replay.of_kind(Node)}


def truth(owner: Life[Service], replay: Replay) -> dict[str, Truth]:
    if all(service.selector == NOTHING for _, _, service in owner.versions()):
        return {}
    due, kept = _due(owner, replay), lists(owner, replay)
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
            cut_off = _cut_off(owner, field, due, replay)
            if any(cut_off.values):
                undefined_while(cut_off, [found])
                found.loose = _CUT_OFF
        agrees = combine(
            lambda n, true: n is not None and true.allows(n), found.reported, found.steps
        )
        swaps += _strangers(
            members.masked(agrees, None), due[field], replay.lag(owner), replay.start
        )
    if truths:
        swapped = count(swaps, "").steps.map(lambda n: int(n.high > 0))
        fact = "the right number of pods was listed, and not the right pods"
        truths[SWAPPED] = Truth(Steps.constant(exactly(0)), (fact, fact), reported=swapped)
    return truths


class _Port(NamedTuple):
    """A target port as one pod resolves it."""

    name: str  # empty for all that the Service gives by number, which every pod has
    number: int | None  # None if the history did not keep it


def _cut_off(
    owner: Life[Service], field: str, due: dict[str, dict[str, list[Span]]], replay: Replay
) -> Steps[bool]:
    """When the controller leaves addresses out of one field of the Endpoints.

    It leaves out those that are not ready first, so the ready ones are complete until they alone
    are too many.
    """
    fields = (ADDRESSES,) if field == ADDRESSES else (ADDRESSES, NOT_READY)
    pods = len({uid for one in fields for uid in due[one]})
    targets = max(len(set(service.targets)) for _, _, service in owner.versions())
    if pods * targets <= MAX_ADDRESSES or not replay.version.has(_CUTS_OFF):
        return Steps.constant(False)
    alike: dict[frozenset[_Port], dict[str, list[Span]]] = defaultdict(lambda: defaultdict(list))
    for one in (ADDRESSES, NOT_READY):
        for uid, spans in due[one].items():
            pod = cast(Life[Pod], replay.lives[uid]).first  # a pod's ports never change
            for span in spans:
                alike[_ports(owner.as_of(span.start), pod)][one].append(span)

    def sizes(among: Iterable[str]) -> Steps[dict[frozenset[_Port], int]]:
        counted = (count((s for f in among for s in by[f]), "").steps for by in alike.values())
        return combine(
            lambda *ns: {ports: n.high for ports, n in zip(alike, ns, strict=True) if n.high},
            *counted,
        )

    return combine(
        lambda listed, counted: _addresses(listed, counted) > MAX_ADDRESSES,
        sizes((ADDRESSES, NOT_READY)),
        sizes(fields),
    )


def _ports(service: Service, pod: Pod) -> frozenset[_Port]:
    # Of two ports with one name, the first counts.
    numbers = {"": 0} | dict.fromkeys(pod.ports) | dict(reversed(pod.port_numbers))
    return frozenset(_Port(name, numbers[name]) for name in service.targets if name in numbers)


def _addresses(listed: Iterable[frozenset[_Port]], counted: dict[frozenset[_Port], int]) -> int:
    """How many addresses some pods take up. Pods that have the same ports form a group.

    `listed` is every group in the Endpoints, and `counted` is how many pods of each to count.

    A pod has one address in each subset that it is in. The controller finds the pods of each port,
    and ports that have exactly the same pods share a subset. So 600 pods of one template have 600
    addresses, however many ports they have. Add one pod that lacks a named port, or gives it
    another number, and that port needs a subset of its own: now there are over 1,200.

    A port whose number is not known may need a subset of its own.
    """
    groups: dict[_Port, set[frozenset[_Port]]] = defaultdict(set)
    for group in listed:
        for port in group:
            groups[port].add(group)
    subsets = {
        (frozenset(members), port if port.number is None else None)
        for port, members in groups.items()
    }
    return sum(counted.get(group, 0) for members, _ in subsets for group in members)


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
    """None while there is nothing to read. The rule `missing-endpoints` judges that."""
    used = [part for part in parts if part and in_use(part)]
    if not is_kept_up(service) or not used:
        return None
    return frozenset(uid for part in used for uid in part.pods.get(field, ()))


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
                for field in fields_for(service, pod, keeps_terminating):
                    end = b if field in (ADDRESSES, NOT_READY) else min(b, max(a, lost))
                    due[field][pod.uid] += [
                        Span(a, end, pod.name),
                        Span(end, b, pod.name, FOREVER),
                    ]
    return due


def fields_for(service: Service, pod: Pod, keeps_terminating: bool) -> Iterator[str]:
    """Those that list a pod."""
    families = service.families or pod.families
    if not selects(service.selector, pod.labels) or not set(families) & set(pod.families):
        return
    if pod.terminal:  # its address may be another pod's by now
        return
    ready = service.publishes_all or (pod.ready and not pod.deleting)
    # Endpoints have one family, and only the pods that have one of the ports.
    has_a_port = not {"", *pod.ports, *dict(pod.port_numbers)}.isdisjoint(service.targets)
    if (service.publishes_all or not pod.deleting) and families[0] in pod.families and has_a_port:
        yield ADDRESSES if ready else NOT_READY
    if keeps_terminating or service.publishes_all or not pod.deleting:
        flags = {LISTED: True, READY: ready, SERVING: pod.ready, TERMINATING: pod.deleting}
        yield from (field for field, holds in flags.items() if holds)


def _strangers(
    members: Steps[frozenset[str] | None], due: dict[str, list[Span]], lag: Lag, start: float
) -> Iterator[Span]:
    """When a field listed a pod that had not belonged there for the allowed lag."""
    for a, b, uids in members.pieces(lag.due(start)):
        for uid in uids or ():
            last = max(
                (s.end for s in due.get(uid, ()) if s.start < min(b, s.end)), default=-FOREVER
            )
            yield Span(max(a, lag.due(last)), b, uid)


SERVICE = KindModel(
    ResourceModel(record=Service, keep=read_service, optional=True),
    StatusModel(
        pods=selected_pods,
        fields=counts(" ".join(_FACTS)) | {SWAPPED: Flag()},
        about="Selected pods that have an address. The fields are those of its Endpoints and its "
        "EndpointSlices. A pod that has finished is in neither.",
        truth=truth,
        why_not="they select no pods, or have no endpoints yet",
        reads=("Service", "Pod", "Endpoints", "EndpointSlice", "Node"),
        spans_objects=True,
    ),
    ControllerModel(
        through=("ReplicaSet",),  # whose canary stands in for its own
        enqueued_by_pod=lambda it, old, new: bool(
            new and turned(old, new) and selects(it.selector, new.labels)
        ),
        graces=lambda _: [always(Cause.BATCHING, RETRY_SECONDS)],
    ),
)
ENDPOINTS = KindModel(
    ResourceModel(record=Endpoints, keep=read_endpoints, plural="endpoints", optional=True)
)
SLICES = KindModel(
    ResourceModel(group="discovery.k8s.io", record=EndpointSlice, keep=read_slice, optional=True)
)
