"""A history put in order: the life of every object, and the other records by type."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from msgspec.structs import replace

from podtruth.errors import UsageError
from podtruth.features import enabled
from podtruth.history.label_index import ByLabels
from podtruth.history.objects import Event, Object, Pod, Selector, Workload
from podtruth.history.records import (
    Action,
    Clock,
    End,
    History,
    Record,
    Request,
    Seen,
    Served,
    Synced,
    Unwatched,
    Upgrade,
)
from podtruth.history.steps import FOREVER, TICK, Steps, exact
from podtruth.versions import Version

if TYPE_CHECKING:
    from podtruth.model.lag import Lag

O = TypeVar("O", bound=Object, covariant=True)  # noqa: E741
K = TypeVar("K", bound=Object)
T = TypeVar("T")
R = TypeVar("R", bound=Record)


_TIME, _VERSION, _VALUE = attrgetter("t"), attrgetter("object.version"), itemgetter(2)


class Life(Generic[O]):
    """Every stored version of one object. Its state is None before it was seen and once gone."""

    __slots__ = ("_values", "born", "deleted", "first", "gone", "last", "state")

    def __init__(self, born: float, first: O) -> None:
        self.first = self.last = first
        self.born = born
        self.deleted = self.gone = FOREVER  # deleted: when it was marked for deletion, or went
        self._values: list[O | None] = [None]
        self.state: Steps[O | None] = Steps([-FOREVER], self._values)

    @property
    def uid(self) -> str:
        return self.first.uid

    @property
    def name(self) -> str:
        return self.first.name

    @property
    def label(self) -> str:
        """As a message names it: Pod web-0."""
        return f"{self.first.kind} {self.name}"

    def add(self, t: float, version: Any, gone: bool) -> None:
        self.last = version
        self.state.times.append(t)
        self._values.append(None if gone else version)
        if gone:
            self.gone = t
        if gone or version.deleting:
            self.deleted = min(self.deleted, t)

    def as_of(self, t: float) -> O:
        """Its version at a moment, or the nearest if it did not exist then."""
        return self.state.at(t) or (self.first if t < self.born else self.last)

    def spec_since(self: "Life[Workload]", t: float) -> float:
        """When the generation that it had at a moment was first seen."""
        generation = self.as_of(t).generation
        return self.state.first(lambda spec: spec and spec.generation == generation)

    def versions(
        self, start: float = -FOREVER, end: float = FOREVER
    ) -> Iterator[tuple[float, float, O]]:
        """Each (from, until, version) within [start, end)."""
        pieces: Iterator[Any] = self.state.pieces(start, end)
        return filter(_VALUE, pieces)

    def frozen_as(self, version: K) -> "Life[K]":
        """This object as a controller that holds one version of it in its cache sees it."""
        life = Life(self.born, version)
        life.state = Steps.constant(version)
        return life


class Replay:
    # The time that an object's controller is given. Only a replay from `read_with` has it.
    lag: Callable[[Life[Any]], "Lag"]

    def __init__(self, history: History, end: float | None = None) -> None:
        """`end` projects an unfinished history to that time, as if nothing more happened."""
        self.header = history.header
        self.version = history.header.cluster.controllers
        self._records: dict[type, list[Any]] = defaultdict(list)
        for record in history.records:
            self._records[type(record)].append(record)
        for records in self._records.values():
            records.sort(key=_TIME)

        ends, syncs = self.records(End), self.records(Synced)
        self.complete = bool(ends) or end is not None
        if end is None:
            end = ends[0].t if ends else max((record.t for record in history.records), default=0)
        self.end = end
        self.start = syncs[0].t if syncs else end
        self.ordered = bool(syncs) and syncs[0].ordered

        seen = self.records(Seen)
        self.events = [(s.t, s.object) for s in seen if isinstance(s.object, Event) and not s.gone]
        self.changes = [change for change in _in_order(seen, self.ordered) if change.t <= end]
        self._derived: dict[object, Any] = {}
        self._indexes: dict[object, Any] = {}  # one for all the views that are copied from this
        self.lives: dict[str, Life[Object]] = {}
        self._by_kind: dict[type, list[Any]] = defaultdict(list)
        self._by_namespace: dict[type, dict[str, list[Any]]] = {}
        self._dependents: dict[str, dict[str, Any]] = defaultdict(dict)
        self._real = self._by_kind, self._dependents
        for change in self.changes:
            version = change.object
            life = self.lives.get(version.uid)
            if life is None:
                life = self.lives[version.uid] = Life(change.t, version)
                self._by_kind[type(version)].append(life)
            elif type(version) is not type(life.first):
                raise UsageError(
                    f"The history gives one UID to a {life.first.kind} and a {version.kind}. "
                    "Use the file as podtruth wrote it."
                )
            life.add(change.t, version, change.gone)
            for owner in version.owners:
                self._dependents[owner.uid][version.uid] = life

    def records(self, sort: type[R]) -> list[R]:
        return self._records.get(sort, [])

    def asked(self, *verbs: str) -> list[Action | Request]:
        """What the scenario asked of single objects, by a verb of its own or through kubectl."""
        both: list[Action | Request] = [*self.records(Action), *self.records(Request)]
        return sorted((one for one in both if not verbs or one.verb in verbs), key=_TIME)

    def of_kind(self, kind: type[K]) -> list[Life[K]]:
        return [
            life
            for sort, lives in self._by_kind.items()
            if issubclass(sort, kind)
            for life in lives
        ]

    def dependents(self, owner: Life[Object], kind: type[K]) -> list[Life[K]]:
        """The objects of a kind that named this owner at any time."""
        lives = self._dependents.get(owner.uid, {}).values()
        return [life for life in lives if isinstance(life.first, kind)]

    def events_about(self, life: Life[Object]) -> list[tuple[float, Event]]:
        return self._events_by_subject.get(life.uid, [])

    @cached_property
    def _events_by_subject(self) -> dict[str, list[tuple[float, Event]]]:
        found = defaultdict(list)
        for t, event in self.events:
            found[event.about.uid].append((t, event))
        return found

    @cached_property
    def served(self) -> dict[str, list[Served]]:
        """The records of each custom kind."""
        found = defaultdict(list)
        for record in self.records(Served):
            found[record.kind].append(record)
        return dict(found)

    def pods_beside(self, other: Life[Object]) -> list[Life[Pod]]:
        """Every pod in an object's namespace."""
        return self.indexed(_pods_by_namespace).get(other.first.namespace, [])

    def pods_that_may_match(
        self, other: Life[Object], selectors: Iterable[Selector]
    ) -> list[Life[Pod]]:
        """The pods in an object's namespace, less most that none of the selectors ever matched."""
        index = self.indexed(_pods_by_labels).get(other.first.namespace)
        return index.candidates(selectors) if index else []

    def indexed(self, build: Callable[["Replay"], T]) -> T:
        """What a function makes of the whole history, worked out once.

        Views share it, so it must not depend on the allowed lag or the version. For a view from
        `with_cache_of` it is that of the real history.
        """
        if build not in self._indexes:
            whole = copy.copy(self)
            whole._by_kind, whole._dependents = self._real
            self._indexes[build] = build(whole)
        index: T = self._indexes[build]
        return index

    def beside(self, other: Life[Object], kind: type[K]) -> list[Life[K]]:
        """Every object of a kind in another's namespace."""
        if kind not in self._by_namespace:
            found = self._by_namespace[kind] = defaultdict(list)
            for life in self.of_kind(kind):
                found[life.first.namespace].append(life)
        return self._by_namespace[kind].get(other.first.namespace, [])

    def remembered(self, derive: Callable[[Life[Any], "Replay"], T], life: Life[Any]) -> T:
        """What a function makes of one life, worked out once."""
        key = (derive, life)
        if key not in self._derived:
            self._derived[key] = derive(life, self)
        derived: T = self._derived[key]
        return derived

    def with_cache_of(self, kind: type[Object], t: float, owner: Life[Object]) -> "Replay":
        """This history, for a controller whose cache of one kind stood still just before `t`."""

        def frozen(lives: Iterable[Life[Object]]) -> Iterator[Life[Object]]:
            for life in lives:
                if type(life.first) is not kind:
                    yield life
                elif version := life.state.before(t):
                    yield life.frozen_as(version)

        view = copy.copy(self)
        view._derived = {}
        view._dependents = {owner.uid: {d.uid: d for d in frozen(self.dependents(owner, Object))}}
        if kind is not Pod:  # a workload's pods are all among its dependents
            view._by_kind = self._by_kind | {kind: list(frozen(self.of_kind(kind)))}
        return view

    def as_release(self, version: Version) -> "Replay":
        """The same history, read as if this release had run throughout."""
        view = copy.copy(self)
        view.version, view._derived = version, {}
        return view

    def as_upgraded(self) -> "Replay":
        """Read by the last release that it ran."""
        upgrades = self.records(Upgrade)
        return self.as_release(Version.parse(upgrades[-1].version)) if upgrades else self

    def read_with(self, lag: Callable[[Life[Any]], "Lag"]) -> "Replay":
        """Some truths depend on how old a controller's view may be, so nothing is carried over."""
        view = copy.copy(self)
        view.lag, view._derived = lag, {}
        return view

    @cached_property
    def unreadable(self) -> set[str]:
        """The kinds of which it may lack objects altogether."""
        return {record.kind for record in self.records(Unwatched) if not record.polled}

    def forget(self) -> None:
        """Let go of all that was remembered."""
        self._derived.clear()

    def has(self, feature: str) -> bool:
        return enabled(feature, self.version, self.header.cluster.feature_gates)

    def local(self, timestamp: float) -> tuple[float, float]:
        """The earliest and the latest moment, on our clock, at which the cluster's says this."""
        if self.clock is None:
            return -FOREVER, FOREVER
        return timestamp - self.clock[1], timestamp - self.clock[0]

    def saw_creation(self, life: Life[Object]) -> bool:
        return life.born > self.start

    @cached_property
    def clock(self) -> tuple[float, float] | None:
        """Bounds on the cluster's clock at t = 0 that hold for the whole history.

        Estimates narrow as a run goes, and start afresh when they contradict each other, which
        means that a clock was stepped. The bounds then span every series of estimates.
        """
        series: list[tuple[float, float]] = []
        for record in self.records(Clock):
            if series and record.low <= series[-1][1] and record.high >= series[-1][0]:
                series[-1] = (max(series[-1][0], record.low), min(series[-1][1], record.high))
            else:
                series.append((record.low, record.high))
        return (min(s[0] for s in series), max(s[1] for s in series)) if series else None


def _pods_by_namespace(replay: Replay) -> dict[str, list[Life[Pod]]]:
    found = defaultdict(list)
    for life in replay.of_kind(Pod):
        found[life.first.namespace].append(life)
    return found


def _pods_by_labels(replay: Replay) -> dict[str, ByLabels[Life[Pod]]]:
    found: dict[str, ByLabels[Life[Pod]]] = defaultdict(ByLabels)
    for life in replay.of_kind(Pod):
        labels = None
        for pod in life.state.values:
            if pod and pod.labels != labels:
                labels = pod.labels
                found[pod.namespace].add(pod.uid, labels, life)
    return found


def _in_order(seen: list[Seen], ordered: bool) -> list[Seen]:
    """Each write once, in the order in which it was stored, at the best estimate of its time.

    A sighting is an upper bound on when a write happened, and so is the sighting of any later
    write. So each write takes the earliest of those, which undoes the jitter between watches and
    makes the result independent of the order of arrival.
    """
    streams: dict[str, list[Seen]] = defaultdict(list)
    departures = _departures(seen)
    for sighting in seen:
        version = sighting.object
        if not (sighting.gone or isinstance(version, Event)):
            departure = departures.get(version.uid)
            if departure is None or version.version < departure.object.version:
                streams["" if ordered else version.kind].append(sighting)
    for departure in departures.values():
        streams["" if ordered else departure.object.kind].append(departure)

    changes: list[Seen] = []
    for stream in streams.values():
        stream.sort(key=_VERSION)  # sightings of one write stay in order of time
        bound = FOREVER
        for _, alike in groupby(reversed(stream), _VERSION):
            writes = list(alike)
            if len(writes) > 1:
                firsts = {(write.gone, write.object.uid): write for write in writes}
                writes = [firsts[key] for key in sorted(firsts, reverse=True)]
            for write in writes:
                bound -= TICK
                if write.t <= bound:
                    bound = write.t
                    changes.append(write)
                else:
                    changes.append(replace(write, t=exact(bound)))
    changes.sort(key=_TIME)
    return changes


def _departures(seen: list[Seen]) -> dict[str, Seen]:
    departures: dict[str, Seen] = {}
    for sighting in filter(attrgetter("gone"), seen):  # in order of time
        version = sighting.object
        if isinstance(version, Event):
            continue
        if (earlier := departures.get(version.uid)) is None:
            departures[version.uid] = sighting
        elif (version.version, sighting.via != "watch") < (earlier.object.version, True):
            # A list knows only that the object went by the list's version; a watch knows when.
            departures[version.uid] = replace(earlier, object=version)
    return departures
