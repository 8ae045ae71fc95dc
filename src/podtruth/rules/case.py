"""What every rule works from: a replay, with each workload's status laid beside its truth."""

import copy
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from operator import attrgetter

from podtruth.custom.lookup import kind_of
from podtruth.history.objects import Custom, Node, Object, Pod, Workload
from podtruth.history.records import CONTROLLER_MANAGER, OPERATOR, Action, Fault, Unwatched, Wait
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.truth.counting import Truth
from podtruth.truth.fields import Meaning
from podtruth.truth.kind import Kind
from podtruth.truth.pods import reported

# Each controller's client may burst to 30 requests and then makes 20 a second.
CLIENT_BURST = 30
CLIENT_RATE = 20
WHOLE_WRITES = 30_000
# An operator that a scenario starts owes nothing until its first step, for at most this long.
STARTUP_SECONDS = 30.0


class Field:
    """One status field of one workload."""

    def __init__(self, kind: Kind, owner: Life[Workload], name: str, truth: Truth) -> None:
        self.kind, self.owner, self.name, self.truth = kind, owner, name, truth
        self.meaning = kind.meaning(name)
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
    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        self.unreadable = {record.kind for record in replay.records(Unwatched) if not record.polled}
        self.workloads: list[Life[Workload]] = []
        self.unjudged: dict[str, set[str]] = {}  # kind -> the unreadable kinds that it needs
        # A custom resource needs only the kinds that are seen to own something.
        owning = (
            {o.key for life in replay.lives.values() for o in life.last.owners}
            if self.unreadable
            else set()
        )
        for life in replay.of_kind(Workload):
            missing = self.unreadable.intersection(self.kind(life).reads)
            if missing := missing & owning if isinstance(life.first, Custom) else missing:
                self.unjudged[life.first.kind] = missing
            else:
                self.workloads.append(life)
        self._by_uid = {life.uid: life for life in self.workloads}
        self._by_name: dict[tuple[str, str, str], list[Life[Workload]]] = defaultdict(list)
        for life in self.workloads:
            self._by_name[life.first.kind, life.first.namespace, life.name].append(life)
        self._fields: dict[str, dict[str, Field]] = {}
        self._requests: dict[str, list[float]] = {}

    def kind(self, life: Life[Object]) -> Kind:
        return kind_of(life, self.replay)

    def fields(self, owner: Life[Workload]) -> dict[str, Field]:
        if owner.uid not in self._fields:
            kind = self.kind(owner)
            truths = self.replay.remembered(kind.truth, owner).items()
            self._fields[owner.uid] = {name: Field(kind, owner, name, t) for name, t in truths}
        return self._fields[owner.uid]

    def meaning(self, uid: str, field: str | None) -> Meaning:
        owner = self.workload(uid)
        return self.kind(owner).meaning(field) if owner else Meaning()

    def lag(self, uid: str, field: str | None) -> float:
        """How far a field may trail its pods."""
        return self.meaning(uid, field).lag or self.replay.budget

    def all_fields(self) -> Iterator[Field]:
        for owner in self.workloads:
            yield from self.fields(owner).values()

    def parts(self) -> Iterator["Case"]:
        """A long history's workloads a family at a time, so that few truths are held at once."""
        if len(self.replay.changes) <= WHOLE_WRITES:
            yield self
            return
        families = defaultdict(list)
        for life in self.workloads:
            families[life.first.controller or life.uid].append(life)
        for family in families.values():
            yield self.only(family, self.replay)
            self.replay.forget()

    def only(self, workloads: list[Life[Workload]], replay: Replay) -> "Case":
        """Some of its workloads, in this or another reading of the same history."""
        part = copy.copy(self)
        part.replay, part.workloads, part._fields, part._requests = replay, workloads, {}, {}
        return part

    def namesakes(self, owner: Life[Workload]) -> list[Life[Workload]]:
        """The earlier workloads of the same kind and name."""
        named = self._by_name[owner.first.kind, owner.first.namespace, owner.name]
        return [life for life in named if life.gone <= owner.born]

    def workload(self, uid: str) -> Life[Workload] | None:
        return self._by_uid.get(uid)

    def pods(self, owner: Life[Object]) -> list[Life[Pod]]:
        """The pods that ever counted for a workload."""
        return (
            self.kind(owner).pods(owner, self.replay) if isinstance(owner.first, Workload) else []
        )

    def budget(
        self,
        owner: Life[Object],
        start: float,
        end: float,
        field: str = "",
        *,
        writing: bool = False,
    ) -> float:
        """The lag budget, plus what the controller is known to need between two times."""
        if owner.uid not in self._requests:
            moments = (t for pod in self.pods(owner) for t in (pod.born, pod.deleted))
            self._requests[owner.uid] = sorted(t for t in moments if t > self.replay.start)
        requests, base = self._requests[owner.uid], self.lag(owner.uid, field)
        batch = bisect_right(requests, end) - bisect_left(requests, start - base)
        # An operator that starts late still reads the present, so only its silence is excused.
        starting = field and isinstance(owner.first, Custom) and not writing
        down = self._restarts + (self._startups if starting else [])
        if not writing and start < end:
            down = down + self.hindrances(owner)
        return (
            base
            + max(0, batch - CLIENT_BURST) / CLIENT_RATE
            + self.kind(owner).allowance(owner, self.replay, start, end)
            + sum(max(0, min(b, end) - max(a, start)) for a, b in down)
        )

    def faults(self, owner: Life[Object] | None) -> list[Fault]:
        """Those that struck its controller."""
        custom = bool(owner and isinstance(owner.first, Custom))
        return [
            fault
            for fault in self.replay.records(Fault)
            if fault.outage or (fault.subject.kind == OPERATOR) == custom
        ]

    def hindrances(self, owner: Life[Object] | None) -> list[tuple[float, float]]:
        """When faults kept its controller from its work, with its pause before a retry."""
        spans: list[tuple[float, float]] = []
        for fault in sorted(self.faults(owner), key=attrgetter("since")):
            if fault.sort == "stale" and owner and not self._follows(owner, fault.kind):
                continue
            failed = owner and fault.sort in ("refuse", "conflict", "lose", "restart-api")
            end = fault.t + (self.kind(owner).backoff(1) if owner and failed else 0)
            if spans and fault.since <= spans[-1][1]:
                spans[-1] = (spans[-1][0], max(end, spans[-1][1]))
            else:
                spans.append((fault.since, end))
        return spans

    def _follows(self, owner: Life[Object], word: str) -> bool:
        """Whether its controller acts on a kind, which may be named by its resource."""
        if isinstance(owner.first, Custom) or not isinstance(owner.first, Workload):
            return True
        kind = self.kind(owner)
        above = (parent.kind for parent in owner.first.owners)
        names = (kind.name, *kind.reads, *kind.through, *above)
        # A follower of pods, such as a disruption budget, also reads their owners.
        return not kind.makes_pods or word.lower().removesuffix("s") in map(str.lower, names)

    def deleted_by_others(self, life: Life[Object]) -> bool:
        """Whether its controller need not have deleted it."""
        return life.deleted > self._shared_since or self.deleted_by_us(life)

    def deleted_by_us(self, life: Life[Object]) -> bool:
        """Whether it is known that the scenario or an eviction deleted it."""
        return life.uid in self._scenario_deletes or self._evicted(life)

    def node_views(self, pod: Pod, t: float, lag: float = 0) -> Sequence[Node | None]:
        """The pod's node, as it was at any time within the budget. Empty if nodes are not known."""
        life = self._nodes.get(pod.node or pod.aimed_at)
        return life.state.during(t - (lag or self.replay.budget), t) if life else ()

    def _evicted(self, life: Life[Object]) -> bool:
        """Before 1.26 only its node tells, by going or by getting a new NoExecute taint."""
        pod = life.last
        if not isinstance(pod, Pod) or life.deleted == FOREVER:
            return False
        views = self.node_views(pod, life.deleted)
        then = self.node_views(pod, life.born) if self.replay.saw_creation(life) else ()
        tolerated = then[-1].taints if then and then[-1] else ()
        taints = (taint for node in views if node for taint in node.taints)
        return (
            pod.disrupted
            or bool(views and views[-1] is None)
            or any(taint.effect == "NoExecute" and taint not in tolerated for taint in taints)
        )

    @cached_property
    def _nodes(self) -> dict[str, Life[Node]]:
        return {life.name: life for life in self.replay.of_kind(Node)}

    @cached_property
    def _shared_since(self) -> float:
        if self.replay.header.passive:
            return -FOREVER
        return min((a.t for a in self.replay.records(Action) if a.verb == "share"), default=FOREVER)

    @cached_property
    def _scenario_deletes(self) -> set[str]:
        return {a.subject.uid for a in self.replay.records(Action) if a.verb in ("delete", "evict")}

    @cached_property
    def _restarts(self) -> list[tuple[float, float]]:
        """When the controller manager was down because the scenario restarted it."""
        return [
            (w.since, w.t) for w in self.replay.records(Wait) if w.subject == CONTROLLER_MANAGER
        ]

    @cached_property
    def _startups(self) -> list[tuple[float, float]]:
        """When an operator that the scenario had started, or restarted, was yet to take a step."""
        replay = self.replay
        starts = [a.t for a in replay.records(Action) if a.subject.kind == OPERATOR]
        steps = [
            t
            for life in (replay.of_kind(Custom) if starts else ())
            for t in (
                *life.state.map(lambda c: c.told if c else {}).times,
                *(child.born for child in replay.dependents(life, Object)),
            )
            if t < life.gone
        ]
        return [
            (t, min(t + STARTUP_SECONDS, following, *(step for step in steps if step > t)))
            for t, following in pairwise([*starts, FOREVER])
        ]
