"""How well a run saw: where it was blind, and how much delay it measured."""

from itertools import pairwise
from typing import NamedTuple

from podtruth.history.records import PROBE_SECONDS, Abort, Gap, Probe, Sample, Stall, Unwatched
from podtruth.history.replay import Replay
from podtruth.rules.finding import Finding, duration

COLLECTOR = "GarbageCollector"
# A Date header gives the cluster's clock to a second; wider bounds mean that a clock jumped.
CLOCK_TOLERANCE = 1.5

_Interval = tuple[float, float]


class Blindness(NamedTuple):
    start: float
    end: float
    reason: str


class Health:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        header = replay.header
        self._observer = [(stall.since, stall.t) for stall in replay.records(Stall)]
        if header.poll:
            ticks = [replay.start, *(s.t for s in replay.records(Sample)), replay.end]
            self._observer += [(a + header.poll, b) for a, b in pairwise(ticks)]
        self._controllers = {name: self._overdue(name) for name in header.canaries}
        self.blindness = self._find_blindness()

    def delay(self, finding: Finding) -> float:
        """The longest hold-up of the observer, plus that of each controller involved."""
        start, end = self._window(finding)
        involved = {finding.kind}
        if finding.kind == "Deployment":
            involved.add("ReplicaSet")
        if finding.rule == "cascade":
            involved = {COLLECTOR}
        elif finding.rule == "progress":
            owner = self._replay.lives.get(finding.uid)
            if owner and owner.deleted < finding.end:
                involved = {COLLECTOR}
        return sum(
            max([0.0] + [min(b, end) - max(a, start) for a, b in intervals])
            for intervals in (self._observer, *(self._controllers.get(c, ()) for c in involved))
        )

    def blind_during(self, finding: Finding) -> str | None:
        start, end = self._window(finding)
        spots = [b for b in self.blindness if b.start <= end and b.end >= start]
        if finding.rule == "stale" and finding.excess is not None and self._replay.header.passive:
            # A value that stays wrong for hours is not excused by a minute in which we were blind.
            unseen = sum(min(b.end, end) - max(b.start, start) for b in _merged(spots))
            if finding.excess > unseen + self._replay.budget * len(spots):
                return None
        return spots[0].reason if spots else None

    def inexact(self) -> str | None:
        """Why the history does not hold every write in one order, if it does not."""
        for record in self._replay.records(Unwatched):
            if record.polled and record.kind != "Event":
                return f"{record.kind}s could only be polled ({record.reason})"
        if self._replay.complete and not self._replay.ordered:
            return "the kinds do not share one resourceVersion order"
        return None

    def _window(self, finding: Finding) -> _Interval:
        looked_back = self._replay.budget
        if finding.rule in ("invented", "order", "budget"):
            return finding.start - looked_back - (finding.excess or 0), finding.start
        return finding.start - looked_back, finding.end

    def _overdue(self, controller: str) -> list[_Interval]:
        """From when each probe was due until it was answered. Silence counts as delay."""
        probes = [p for p in self._replay.records(Probe) if p.controller == controller]
        sent = [0.0, *(probe.since for probe in probes)]
        answered = [*(probe.t for probe in probes), self._replay.end]
        return [(a + PROBE_SECONDS, b) for a, b in zip(sent, answered, strict=True)]

    def _find_blindness(self) -> list[Blindness]:
        replay = self._replay
        spots = [Blindness(gap.since, gap.t, gap.reason) for gap in replay.records(Gap)]
        spots += [
            Blindness(a, b, f"the observer saw nothing for {duration(b - a)}")
            for a, b in self._observer
            if b - a > replay.budget
        ]
        if replay.clock and (width := replay.clock[1] - replay.clock[0]) > CLOCK_TOLERANCE:
            reason = f"the cluster's clock moved by {duration(width)} against ours"
            spots.append(Blindness(0, replay.end, reason))
        if not replay.complete:
            errors = [abort for abort in replay.records(Abort) if abort.cause == "error"]
            reason = (
                errors[-1].reason if errors else "the history has no end: the run was cut short"
            )
            spots.insert(0, Blindness(replay.end - replay.budget, replay.end, reason))
        return spots


def _merged(spots: list[Blindness]) -> list[Blindness]:
    merged: list[Blindness] = []
    for spot in sorted(spots):
        if merged and spot.start <= merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(spot.end, merged[-1].end))
        else:
            merged.append(spot)
    return merged
