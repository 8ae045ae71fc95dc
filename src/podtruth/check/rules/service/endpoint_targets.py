"""`endpoint-targets`: a pod was listed twice, or with an address, ports or a home not its own.

The Service's fields say which pods are listed. This is about where their traffic is sent. An
endpoint's `nodeName` and `zone` decide which nodes send it any, under a traffic policy of Local or
a traffic distribution, and its `hostname` gives the pod a DNS record.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple, cast

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.overdue import Spell, overdue, spells
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Node, Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine, without_repeats
from podtruth.model.kinds.service import MAX_ADDRESSES, in_use, is_kept_up, lists_of
from podtruth.model.kinds.service.record import Endpoints, Service

SIDECAR = "sidecar"  # ends the field of a finding in which only a sidecar's port is missing
_ZONE = "topology.kubernetes.io/zone"
_Ports = tuple[tuple[str, int], ...]


class _Entry(NamedTuple):
    """All that the lists of one kind say about one pod at a moment."""

    places: tuple[tuple[str, _Ports], ...]  # each address, and the ports that it has there
    partial: bool  # the list may be cut off, and then the pod may be missing from some subsets
    homes: frozenset[tuple[str, str, str]]


def check(case: Case, owner: Life[Service]) -> Iterator[Finding]:
    kept_up = owner.state.map(is_kept_up)
    ports = owner.state.map(lambda service: service and service.ports)
    for kind in ("Endpoints", "EndpointSlice"):
        wrong: list[Spell] = []
        twice: list[Spell] = []
        lacking: list[Spell] = []
        for uid, listed in _entries(lists_of(owner, case.replay, kind)).items():
            if life := cast(Life[Pod] | None, case.replay.lives.get(uid)):
                entries = listed.masked(kept_up, None)
                found = spells(combine(_misdirected, entries, life.state, ports))
                wrong += ((a, b, f"its {kind} had {life.name} {how}") for a, b, how in found)
                found = spells(entries.map(partial(_misplaced, case, owner, life.last, kind)))
                wrong += ((a, b, f"its {kind} had {life.name} {how}") for a, b, how in found)
                found = spells(combine(_without_sidecar, entries, life.state, ports))
                lacking += ((a, b, f"its {kind} had {life.name} {how}") for a, b, how in found)
                found = spells(entries.map(_repeated))
                twice += ((a, b, f"its {kind} had {life.name} {how}") for a, b, how in found)
        yield from overdue(case, owner, "endpoint-targets", kind, wrong)
        yield from overdue(case, owner, "endpoint-targets", f"{kind} {SIDECAR}", lacking)
        # A pod that moves between slices is added to one before it is taken out of the other.
        yield from overdue(case, owner, "endpoint-targets", f"{kind} twice", twice, step=True)


def _entries(lives: list[Life[Endpoints]]) -> dict[str, Steps[_Entry | None]]:
    """By the pod's UID. A large Service has many writes, each of which changes few of them."""
    parts: dict[str, list[Steps[_Entry | None]]] = defaultdict(list)
    for life in lives:
        changes: dict[str, dict[float, _Entry | None]] = defaultdict(lambda: {-FOREVER: None})
        before: dict[str, _Entry] = {}
        for t, _, part in life.state.pieces():
            now = _by_pod(part) if part and in_use(part) else {}
            for uid in {uid for uid, _ in before.items() ^ now.items()}:
                changes[uid][t] = now.get(uid)
            before = now
        for uid, values in changes.items():
            parts[uid].append(without_repeats(list(values), list(values.values())))
    return {uid: combine(_joined, *each) for uid, each in parts.items()}


def _by_pod(part: Endpoints) -> dict[str, _Entry]:
    places, homes = defaultdict(list), defaultdict(set)
    for subset in part.subsets:
        for uid, address in subset.addresses:
            places[uid].append((address, subset.ports))
        for (uid, _), home in zip(subset.addresses, subset.homes, strict=False):
            homes[uid].add(home)
    cut_off = len(part.subsets) > 1 and sum(map(len, places.values())) >= MAX_ADDRESSES
    return {
        uid: _Entry(tuple(found), cut_off, frozenset(homes[uid])) for uid, found in places.items()
    }


def _joined(*entries: _Entry | None) -> _Entry | None:
    there = [entry for entry in entries if entry]
    places = tuple(place for entry in there for place in entry.places)
    homes = frozenset(home for entry in there for home in entry.homes)
    return _Entry(places, any(entry.partial for entry in there), homes) if there else None


def _misdirected(
    entry: _Entry | None, pod: Pod | None, targets: tuple[tuple[str, int | str], ...] | None
) -> str:
    """A pod that should not be listed at all is left to the Service's fields."""
    if entry is None or pod is None or pod.terminal or not pod.addresses or targets is None:
        return ""
    if any(address not in pod.addresses for address, _ in entry.places):
        return "at an address that is not the pod's"
    numbers = dict(reversed(pod.port_numbers))  # of two ports with one name, the first counts
    allowed, needed = set(), set()
    for key, target in targets:
        port = key, target if isinstance(target, int) else numbers.get(target, 0)
        allowed.add(port)
        if isinstance(target, int) or target in pod.ports:  # for a sidecar's, see below
            needed.add(port)
    listed = {port for _, ports in entry.places for port in ports}
    if listed <= allowed and (entry.partial or needed <= listed):
        return ""
    said, true = ([number for _, number in sorted(ports)] for ports in (listed, needed))
    if sorted(said) == sorted(true):
        return "with other names or protocols of ports than the Service's"
    return f"with the ports {sorted(said)} while the Service's lead to {sorted(true)}"


def _without_sidecar(
    entry: _Entry | None, pod: Pod | None, targets: tuple[tuple[str, int | str], ...] | None
) -> str:
    """It has a finding of its own, since some releases find every port but these."""
    if entry is None or entry.partial or pod is None or _misdirected(entry, pod, targets):
        return ""
    if pod.terminal or not pod.addresses:
        return ""
    listed = {key for _, ports in entry.places for key, _ in ports}
    numbers = dict(pod.port_numbers)
    for key, target in targets or ():
        if isinstance(target, str) and target in numbers and key not in listed:
            return f"without the port {numbers[target]} of its sidecar"
    return ""


def _misplaced(case: Case, owner: Life[Service], pod: Pod, kind: str, entry: _Entry | None) -> str:
    """None of this changes once a pod has an address, but for its node's zone.

    The controller does not follow a node's labels, so any zone that the node has had will do. So
    will any at all if the pod was listed before the history began.
    """
    hostname, _, subdomain = pod.dns_name.partition(".")
    zones = case.replay.indexed(_zones_by_node).get(pod.node) if kind == "EndpointSlice" else None
    if not case.replay.saw_creation(owner) and not case.replay.saw_creation(
        case.replay.lives[pod.uid]
    ):
        zones = None
    for node, zone, name in sorted(entry.homes) if entry else ():
        if node != pod.node:
            return f"with the nodeName {node!r}, while it was on {pod.node}"
        if zones and zone not in zones:
            return f"with the zone {zone!r}, which is not that of {pod.node}"
        if name != (due := hostname if subdomain == owner.name else ""):
            return f"with the hostname {name!r} in place of {due!r}"
    return ""


def _zones_by_node(replay: Replay) -> dict[str, set[str]]:
    zones: dict[str, set[str]] = defaultdict(set)
    for life in replay.of_kind(Node):
        zones[life.name] |= {node.labels.get(_ZONE, "") for _, _, node in life.versions()}
    return zones


def _repeated(entry: _Entry | None) -> str:
    if entry is None:
        return ""
    counted = Counter((address, port) for address, ports in entry.places for port in ports or [()])
    return "twice" if max(counted.values()) > 1 else ""


RULE = Rule(check, Sort.STALL, "A pod should be listed once, and as it is.", Service)
