"""How well a run saw: where it was blind, and how much delay it measured."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from podtruth.custom.lookup import kind_of
from podtruth.history.records import DEFAULT_BUDGET, Abort, Fault, Gap, Sample, Stall, Unwatched
from podtruth.history.replay import Replay
from podtruth.history.steps import FOREVER
from podtruth.judging.delay import Delays, window
from podtruth.judging.faults import outside
from podtruth.rules import RULES
from podtruth.rules.finding import Finding, duration
from podtruth.text import plural

# A Date header gives the cluster's clock to a second; wider bounds mean that a clock jumped.
CLOCK_TOLERANCE = 1.5


class Blindness(NamedTuple):
    start: float
    end: float
    reason: str
    kind: str = ""  # if only one was out of sight


class Health:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        header = replay.header
        self._observer = [(stall.since, stall.t) for stall in replay.records(Stall)]
        if header.poll:
            ticks = [replay.start, *(s.t for s in replay.records(Sample)), replay.end]
            self._observer += [(a + header.poll, b) for a, b in pairwise(ticks)]
        # Nothing is written while the API server is away, so nothing is missed.
        self._outages = [fault for fault in replay.records(Fault) if fault.outage]
        self._observer = outside(self._observer, self._outages)
        self.delay = Delays(replay, self._observer).of
        self.blindness = self._find_blindness()

    def blind_during(self, finding: Finding) -> str | None:
        if RULES[finding.rule].exact:  # but the lists that follow may skip a write on either side
            for gap in filter(self._in_outage, self._replay.records(Gap)):
                if gap.since <= finding.start <= gap.t:
                    return gap.reason
        start, end = window(finding, self._replay.budget)
        spots = [b for b in self.blindness if b.start <= end and b.end >= start]
        if finding.about_a_value:
            reads = kind_of(self._replay.lives[finding.uid], self._replay).reads
            needed = ("", finding.key, *reads)
            spots = [spot for spot in spots if spot.kind in needed]
        if finding.rule == "stale" and finding.excess is not None and self._replay.header.passive:
            # A value that stays wrong for hours is not excused by a minute in which we were blind.
            unseen = sum(min(b.end, end) - max(b.start, start) for b in _merged(spots))
            if finding.excess > unseen + self._replay.budget * len(spots):
                return None
        return spots[0].reason if spots else None

    def inexact(self, until: float = FOREVER) -> str | None:
        """Why the history does not hold every write in one order, if it does not."""
        for record in self._replay.records(Unwatched):
            if record.polled and record.kind != "Event" and record.t <= until:
                return f"{plural(record.kind)} could only be polled ({record.reason})"
        if self._replay.complete and not self._replay.ordered:
            return "the kinds do not share one resourceVersion order"
        return None

    def _lost_kinds(self) -> Iterator[Blindness]:
        """A kind whose watch is refused is polled. With no sample, that was refused as well."""
        replay = self._replay
        for record in replay.records(Unwatched):
            if record.polled and record.kind != "Event":
                since = max(record.t, replay.start)
                samples = (sample.t for sample in replay.records(Sample) if sample.t > since)
                reason = f"{plural(record.kind)} could no longer be read ({record.reason})"
                for a, b in pairwise([since, *samples, replay.end]):
                    if b - a > min(replay.budget, DEFAULT_BUDGET) + replay.header.poll:
                        yield Blindness(a, b, reason, record.kind)

    def _in_outage(self, gap: Gap) -> bool:
        return any(fault.since <= gap.t <= fault.t for fault in self._outages)

    def _find_blindness(self) -> list[Blindness]:
        replay = self._replay
        gaps = (gap for gap in replay.records(Gap) if not self._in_outage(gap))
        spots = [Blindness(gap.since, gap.t, gap.reason) for gap in gaps]
        spots += [
            Blindness(a, b, f"the recorder saw nothing for {duration(b - a)}")
            for a, b in self._observer
            if b - a > replay.budget
        ]
        spots += self._lost_kinds()
        if replay.clock and (width := replay.clock[1] - replay.clock[0]) > CLOCK_TOLERANCE:
            reason = f"the cluster's clock moved by {duration(width)} against this machine's"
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
