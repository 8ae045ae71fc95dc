"""What every rule works from: a replay, with each workload's status laid beside its truth."""

import copy
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Any, TypeVar

from podtruth.check.deleters import Deleters
from podtruth.check.graces import ALWAYS, Lags
from podtruth.history.objects import Custom, Object, Pod, Workload
from podtruth.history.records import Action, Unrecorded
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.model.controller import OwedStep
from podtruth.model.counting import UNDEFINED, Truth
from podtruth.model.custom.lookup import kind_of
from podtruth.model.fields import Meaning
from podtruth.model.kind import KindModel
from podtruth.model.lag import Lag
from podtruth.model.pods import descendants, reported

# A longer history is judged a family of workloads at a time.
WHOLE_WRITES = 30_000

T = TypeVar("T")


class Field:
    """One status field of one workload."""

    def __init__(self, kind: KindModel, owner: Life[Workload], name: str, truth: Truth) -> None:
        self.kind, self.owner, self.name, self.truth = kind, owner, name, truth
        self.meaning = kind.status.meaning(name)
        self.reported: Steps[int | None] = truth.reported or reported(owner, name, gone=None)

    @cached_property
    def error(self) -> Steps[tuple[int, int] | None]:
        """(reported, truth) wherever they differ."""
        return combine(
            lambda said, true: (
                None if said is None or true.allows(said) else (said, true.nearest(said))
            ),
            self.reported,
            self.truth.steps,
        )

    def disagreements(self, start: float, end: float) -> Iterator[tuple[float, float]]:
        """Each unbroken stretch in which there is an error. Much cheaper than `error`."""
        times, truths = [*self.truth.steps.times, FOREVER], self.truth.steps.values
        index, began = 0, None
        for t, until, said in self.reported.pieces(start, end):
            while t < until:
                while times[index + 1] <= t:
                    index += 1
                low, high = truths[index]
                if said is not None and not low <= said <= high:
                    began = t if began is None else began
                elif began is not None:
                    yield began, t
                    began = None
                t = times[index + 1]
        if began is not None:
            yield began, end

    def wrong_until(self, t: float) -> float:
        return self.error.first(lambda error: error is None, t)


class Case:
    """A history as one release would be judged, and the objects in it that are to be judged."""

    def __init__(self, replay: Replay, era: tuple[float, float] = ALWAYS) -> None:
        self.deleters = Deleters(replay)
        self.lags = Lags(replay, self.deleters, era)
        self.replay = replay.read_with(self.lags.of)
        self.subjects: Collection[Life[Object]] = replay.lives.values()
        self.covers_history = True  # and not only some of its objects
        self.workloads: list[Life[Workload]] = []  # among the subjects, and with a truth
        self.unjudged: dict[str, set[str]] = {}  # kind -> the unreadable kinds that it needs
        self.unrecorded = {(r.uid, r.needed_for) for r in replay.records(Unrecorded)}
        # A custom resource needs only the kinds that are seen to own something.
        owning: set[str] = set()
        if replay.unreadable:
            owning = {owner.key for life in self.subjects for owner in life.last.owners}
        for life in replay.of_kind(Workload):
            missing = replay.unreadable.intersection(self.kind(life).status.reads)
            if missing := missing & owning if isinstance(life.first, Custom) else missing:
                self.unjudged[life.first.kind] = missing
            elif (life.uid, "") not in self.unrecorded:
                self.workloads.append(life)
        self._by_uid = {life.uid: life for life in self.workloads}
        self._by_name: dict[tuple[str, str, str], list[Life[Workload]]] = defaultdict(list)
        for life in self.workloads:
            self._by_name[life.first.kind, life.first.namespace, life.name].append(life)
        self._fields: dict[str, dict[str, Field]] = {}
        self._shared: dict[object, Any] = {}

    def kind(self, life: Life[Object]) -> KindModel:
        return kind_of(life, self.replay)

    def workload(self, uid: str) -> Life[Workload] | None:
        return self._by_uid.get(uid)

    def fields(self, owner: Life[Workload]) -> dict[str, Field]:
        if owner.uid not in self._fields:
            kind = self.kind(owner)
            truths = dict(self.replay.remembered(kind.status.truth, owner))
            for name in truths:
                if (owner.uid, name) in self.unrecorded:
                    truths[name] = Truth(Steps.constant(UNDEFINED), "")
            self._fields[owner.uid] = {n: Field(kind, owner, n, t) for n, t in truths.items()}
        return self._fields[owner.uid]

    def meaning(self, uid: str, field: str | None) -> Meaning:
        owner = self.workload(uid)
        return self.kind(owner).status.meaning(field) if owner else Meaning()

    def pods(self, owner: Life[Object]) -> list[Life[Pod]]:
        """The pods that ever counted for a workload."""
        if not isinstance(owner.first, Workload):
            return []
        return self.kind(owner).status.pods(owner, self.replay)

    def owed_step(self, owner: Life[Workload], t: float) -> OwedStep | None:
        """The step that its controller owes at a moment, whether or not that is due yet."""
        if not (owes := self.kind(owner).controller.owes):
            return None
        pods = [pod for life in descendants(owner, self.replay) if (pod := life.state.at(t))]
        return owes(owner, pods, self.replay, t)

    def made_by(self, owner: Life[Object], pod: Life[Object]) -> bool:
        """Whether we saw an owner's controller create it. A scenario can name an owner too."""
        if not (self.replay.saw_creation(pod) and pod.first.controller == owner.uid):
            return False
        applied = self.once(_applied).get((pod.first.kind, pod.name), ())
        return not any(t <= pod.born <= self.lag(owner).bare.due(t) for t in applied)

    def same_name_predecessors(self, owner: Life[Workload]) -> list[Life[Workload]]:
        named = self._by_name[owner.first.kind, owner.first.namespace, owner.name]
        return [life for life in named if life.gone <= owner.born]

    def lag(self, owner: Life[Any], field: str | None = None) -> Lag:
        """Of an object's controller, for its steps or for one field."""
        if not field:
            return self.lags.of(owner)
        meaning = self.meaning(owner.uid, field)
        lag = self.lags.with_timers(owner) if meaning.timed else self.lags.of(owner)
        return lag.with_allowed(meaning.lag) if meaning.lag else lag

    def lag_of(self, uid: str, field: str | None = None) -> Lag:
        """The same for a finding, which may be about no object."""
        life = self.replay.lives.get(uid)
        return self.lag(life, field) if life else Lag.allowed_in(self.replay.header)

    def once(self, derive: Callable[[Replay], T]) -> T:
        """What a function makes of the whole history, worked out once for all parts of the case."""
        if derive not in self._shared:
            self._shared[derive] = derive(self.replay)
        derived: T = self._shared[derive]
        return derived

    def parts(self) -> Iterator["Case"]:
        """Be done with one before you take the next, so that few truths are held at once."""
        if len(self.replay.changes) <= WHOLE_WRITES:
            yield self
            return
        families = defaultdict(list)
        for life in self.workloads:
            families[life.first.controller or life.uid].append(life)
        for family in families.values():
            yield self.only(family)
            self.replay.forget()
        others = [life for life in self.subjects if not self.workload(life.uid)]
        yield self.only(others, covers_history=self.covers_history)

    def only(self, subjects: Collection[Life[Object]], *, covers_history: bool = False) -> "Case":
        part = copy.copy(self)
        part.subjects, part.covers_history, part._fields = subjects, covers_history, {}
        part.workloads = [found for life in subjects if (found := self.workload(life.uid))]
        return part

    def with_lags(self, lags: Lags) -> "Case":
        other = copy.copy(self)
        other.lags, other.replay, other._fields = lags, self.replay.read_with(lags.of), {}
        return other


def _applied(replay: Replay) -> dict[tuple[str, str], list[float]]:
    """When the scenario asked for an object of each kind and name."""
    found = defaultdict(list)
    for one in replay.asked("apply", "copy"):
        copy = one.detail.get("name") if isinstance(one, Action) else None
        found[one.subject.kind, str(copy or one.subject.name)].append(one.t)
    return found
