"""The loop that keeps the workers busy: with new programs, and with shrinking what those found."""

import time
from bisect import bisect
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Protocol

from podtruth.check.coverage import Judged
from podtruth.check.reasons import Code, Reason
from podtruth.commands.explore.causes import Cause, Causes, Sighting
from podtruth.commands.explore.generator import Generator
from podtruth.commands.explore.program import Program
from podtruth.commands.explore.shrinking import Shrinking, shrinking
from podtruth.commands.explore.trial import Outcome
from podtruth.commands.explore.workers import Workers
from podtruth.errors import PodtruthError

CONFIRMATIONS = 2  # runs alone, before a finding is said not to show there

_Then = Callable[[Outcome], None]


class Listener(Protocol):
    def sighted(self, outcome: Outcome) -> None:
        """A new program had findings that are not catalogued."""

    def changed(self, cause: Cause) -> None:
        """A cause is new, shrunk, confirmed, or dropped as another's twin."""

    def tick(self) -> None:
        """At least once a second. It raises to end the search."""


class Search:
    def __init__(self, generator: Generator, workers: Workers) -> None:
        self.generator, self._workers = generator, workers
        self.causes = Causes()
        self.verdicts: Counter[str] = Counter()  # of the new programs
        self.reasons: dict[Code, list[Reason]] = defaultdict(list)  # the first of each loss
        self.judged: dict[str, Judged] = {}
        self.transitions: set[object] = set()
        self._running: dict[Future[Outcome], _Then] = {}
        self._reruns: deque[tuple[Program, _Then]] = deque()

    def run(self, seconds: float, listener: Listener) -> None:
        """Start new programs for so long, then finish shrinking, and confirm each cause alone."""
        self._listener, deadline = listener, time.monotonic() + seconds
        self._fill(searching=True)
        while self._running:
            self._collect()
            self._fill(searching=time.monotonic() < deadline)
        for cause in self.causes.all:
            for _ in range(CONFIRMATIONS):
                if not (cause.known or cause.confirmed):
                    self._confirm(cause)

    def _fill(self, *, searching: bool) -> None:
        while len(self._running) < self._workers.count:
            fresh = sum(then == self._explored for then in self._running.values())
            if self._reruns and not (searching and fresh < self._workers.count // 3):
                program, then = self._reruns.popleft()
            elif searching:
                program, then = next(self.generator), self._explored
            else:
                return
            self._running[self._workers.start(program)] = then

    def _collect(self) -> None:
        for future in wait(self._running, timeout=1, return_when=FIRST_COMPLETED).done:
            try:
                outcome = future.result()
            except BrokenProcessPool as error:
                raise PodtruthError("a worker died; try fewer --workers") from error
            self._running.pop(future)(outcome)
            if self._is_spare(outcome):
                outcome.history.unlink(missing_ok=True)
        self._listener.tick()

    def _is_spare(self, outcome: Outcome) -> bool:
        held = (s for c in self.causes.all for s in (c.first, c.best, *c.waiting))
        return all(sighting.outcome is not outcome for sighting in held)

    def commonest_losses(self) -> list[tuple[Reason, int]]:
        """One reason of each of the commonest sorts, and how many programs that sort cost."""
        sorts = sorted(self.reasons.values(), key=len, reverse=True)
        return [(alike[0], len(alike)) for alike in sorts[:3]]

    def _explored(self, outcome: Outcome) -> None:
        self.verdicts[outcome.verdict] += 1
        for reason in outcome.reasons[:1]:
            self.reasons[reason.code].append(reason)
        self.transitions |= outcome.transitions
        for more in outcome.judged:
            self.judged[more.kind] = (
                more + self.judged[more.kind] if more.kind in self.judged else more
            )
        if outcome.verdict == "fail":
            self._listener.sighted(outcome)
        for incident in outcome.incidents:
            # A known cause gets no more runs, so its entry would make the search inconclusive.
            if not (incident.bug and outcome.verdict == "inconclusive"):
                self._sort(Sighting(incident, outcome))

    def _sort(self, sighting: Sighting) -> None:
        if cause := self.causes.add(sighting):
            self._listener.changed(cause)
            if cause.open:
                incident, outcome = sighting
                rounds = shrinking(outcome.program, bisect(outcome.began, incident.lead.at))
                self._rerun(cause, rounds, next(rounds))

    def _rerun(self, cause: Cause, rounds: Shrinking, programs: list[Program]) -> None:
        shown: dict[int, bool] = {}

        def ended(index: int, outcome: Outcome) -> None:
            shown[index] = cause.shown_by(outcome)
            if len(shown) < len(programs):
                return
            try:
                self._rerun(cause, rounds, rounds.send([shown[n] for n in sorted(shown)]))
            except StopIteration:
                waiting = self.causes.settle(cause)
                self._listener.changed(cause)
                for sighting in waiting:
                    self._sort(sighting)

        self._reruns += [(program, partial(ended, n)) for n, program in enumerate(programs)]

    def _confirm(self, cause: Cause) -> None:
        def ended(outcome: Outcome) -> None:
            cause.confirmed = cause.shown_by(outcome)
            self._listener.changed(cause)

        self._running[self._workers.start(cause.best.outcome.program, alone=True)] = ended
        while self._running:
            self._collect()
