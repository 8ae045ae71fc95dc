"""How much of a finding the history's own measurements put down to slowness."""

import heapq
from functools import cached_property
from typing import NamedTuple

from podtruth.custom.lookup import kind_of
from podtruth.history.records import OPERATOR, PROBE_SECONDS, Backlog, Fault, Probe
from podtruth.history.replay import Replay
from podtruth.judging.backlog import backlogs
from podtruth.judging.faults import outside
from podtruth.rules import RULES
from podtruth.rules.cascade import COLLECTOR
from podtruth.rules.finding import Finding
from podtruth.truth.pods import descendants

# A controller's requests for one object wait in line one after another. So many of them count.
MAX_REQUESTS = 12
# An object is served again once the others have had a turn, and may need a few turns.
TURNS = 3

Interval = tuple[float, float]


class Delay(NamedTuple):
    seconds: float
    backlogs: tuple[Backlog, ...] = ()  # where they, and no canary, account for it


class Delays:
    def __init__(self, replay: Replay, stalls: list[Interval]) -> None:
        self._replay, self._stalls = replay, stalls
        self._probes: dict[str, list[Probe]] = {name: [] for name in replay.header.canaries}
        # A canary also measures a fault, which is no slowness of the machine's.
        self._faults = [f for f in replay.records(Fault) if f.outage or f.subject.kind != OPERATOR]
        for probe in replay.records(Probe):
            self._probes.get(probe.controller, []).append(probe)

    def of(self, finding: Finding) -> Delay:
        """The observer's longest stall, plus the hold-up of each controller and of the kubelets."""
        start, end = window(finding, self._replay.budget)
        seconds, behind = _longest(self._stalls, start, end), []
        for controller in self._involved(finding):
            if controller in self._probes:
                seconds += self._probed(controller, finding, start, end)
                continue
            held = [0.0]
            for backlog in self._backlogs:
                overlap = min(backlog.t, end) - max(backlog.since, start)
                if backlog.controller == controller and overlap > 0:
                    held.append(min(overlap, TURNS * backlog.longest))
                    behind.append(backlog)
            seconds += max(held)
        return Delay(seconds + self._published_late(finding, start, end), tuple(behind))

    @cached_property
    def _backlogs(self) -> list[Backlog]:
        return backlogs(self._replay)

    def _involved(self, finding: Finding) -> tuple[str, ...]:
        owner = self._replay.lives.get(finding.uid)
        ended = finding.rule == "progress" and owner and owner.deleted < finding.end
        if ended or finding.rule == "cascade":
            return (COLLECTOR,)
        return (finding.key, *(kind_of(owner, self._replay).through if owner else ()))

    def _probed(self, controller: str, finding: Finding, start: float, end: float) -> float:
        """A probe that is overdue counts whole, and silence too. Slow answers add up."""
        probes = self._probes[controller]
        sent = [0.0, *(probe.since for probe in probes)]
        answered = [*(probe.t for probe in probes), self._replay.end]
        overdue = [(a + PROBE_SECONDS, b) for a, b in zip(sent, answered, strict=True)]
        overdue = outside(overdue, self._faults)
        asked = outside(((probe.since, probe.t) for probe in probes), self._faults)
        waits = (min(b, end) - max(a, start) for a, b in asked)
        slowest = heapq.nlargest(self._requests(finding), (wait for wait in waits if wait > 0))
        return max(_longest(overdue, start, end), sum(slowest))

    def _requests(self, finding: Finding) -> int:
        """Those that the controller made for this object until it can be taken to have caught up.

        That is its third write: the first may be from a sync that began before the change, and
        the second may lose a conflict to the first.
        """
        replay = self._replay
        if not (owner := replay.lives.get(finding.uid)):
            return 2
        start, end = window(finding, replay.budget)
        start = finding.start if end > finding.start else start
        writes = [t for t in owner.state.times if start < t <= end][:3]
        end = writes[-1] if len(writes) == 3 else end
        steps = (t for pod in descendants(owner, replay) for t in (pod.born, pod.deleted))
        return min(2 + len(writes) + sum(start < t <= end for t in steps), MAX_REQUESTS)

    def _published_late(self, finding: Finding, start: float, end: float) -> float:
        """A controller times minReadySeconds from when it hears that a pod is Ready.

        A busy kubelet says so well after the moment that it puts in the pod.
        """
        replay = self._replay
        owner = replay.lives.get(finding.uid)
        counts = owner and kind_of(owner, replay).meaning(finding.field).timed
        timed = counts or finding.rule == "progress"
        if not (timed and owner and (seconds := getattr(owner.as_of(end), "min_ready", 0))):
            return 0
        late = [0.0]
        for life in descendants(owner, replay):
            for heard, _, since in life.state.map(lambda p: p and p.ready_since).pieces(life.born):
                if since and heard > replay.start:
                    stamped = replay.local(since)[1]
                    if life.born - 1 < stamped <= end - seconds and heard + seconds + 1 >= start:
                        late.append(heard - stamped - 1)  # the timestamp has whole seconds
        return min(max(late), seconds + 1)


def window(finding: Finding, budget: float) -> Interval:
    """The time that a finding rests on."""
    if RULES[finding.rule].looks_back:
        return finding.start - budget - (finding.excess or 0), finding.start
    return finding.start - budget, finding.end


def _longest(intervals: list[Interval], start: float, end: float) -> float:
    return max([0.0] + [min(b, end) - max(a, start) for a, b in intervals])
