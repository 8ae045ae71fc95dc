"""The delays that the history's own measurements show.

A slow machine must not cause a `fail`. But a measurement is only a sign: the canary was slow, so
this workload's sync may have been. So none of these graces is certain, and each has a bound.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

from podtruth.check.backlog import backlogs, unseen_backlogs
from podtruth.check.graces.ignored import ignored
from podtruth.history.objects import Workload
from podtruth.history.records import PROBE_SECONDS, Backlog, Fault, Probe, Sample, Stall
from podtruth.history.replay import Life, Replay
from podtruth.model.lag import TIMER_ROUNDING, Cause, Grace
from podtruth.model.pods import descendants

# A controller's requests for one object wait in line one after another, and each may take as long
# as the canary's did. It needs the end of the sync that was under way, and one for the change.
FEWEST_REQUESTS = 2
# Of its status writes, the third shows that it has caught up: the first may be from a sync that
# began before the change, and the second may lose a conflict to the first.
MAX_STATUS_WRITES = 3
# With its creates and deletes, so many requests count. A larger sync makes them in batches, side by
# side (slowStartBatch in replica_set.go).
MAX_REQUESTS = 12
# The requests that were made within this time of a probe shared its slowness.
NEARBY_SECONDS = 6.0
# A work queue serves an object again once the others have had a turn. It may need a few turns, for
# the same reasons as it needs a few status writes.
TURNS = 3
# A backlog out of sight is taken to be at most that of 6,000 pods at the client's rate limit.
UNSEEN_BACKLOG_SECONDS = 300.0


class Measurements:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._probes: dict[str, list[Probe]] = {name: [] for name in replay.header.canaries}
        for probe in replay.records(Probe):
            self._probes.get(probe.controller, []).append(probe)

    def graces(
        self, controllers: Sequence[str], requests: list[float], writes: list[float]
    ) -> Iterator[Grace]:
        """For one object, given when its controllers acted on its pods and wrote to it."""
        # A write that was seen late is off by one stall, however many there were.
        for start, end in self.stalls:
            yield Grace(start, end, Cause.STALL, bound=end - start, ages=True)
        for name in controllers:
            if name in self._probes:
                yield from self._canary(name, requests, writes)
                continue
            for backlog in self.backlogs.get(name, ()):
                bound = TURNS * backlog.longest
                yield Grace(backlog.since, backlog.t, Cause.BACKLOG, bound, True, name)
            for start, end in unseen_backlogs(self._replay, name):
                yield Grace(start, end, Cause.UNSEEN_BACKLOG, UNSEEN_BACKLOG_SECONDS)

    @cached_property
    def stalls(self) -> list[tuple[float, float]]:
        """When podtruth itself could not run, a watch was held up, or polling fell behind."""
        replay, interval = self._replay, self._replay.header.poll
        stalls = [(stall.since, stall.t) for stall in replay.records(Stall)]
        if interval:
            ticks = [replay.start, *(sample.t for sample in replay.records(Sample)), replay.end]
            stalls += ((a + interval, b) for a, b in pairwise(ticks) if b > a + interval)
        # Nothing is written while the API server is away, so nothing is missed.
        for outage in (fault for fault in replay.records(Fault) if fault.outage):
            cut = (((a, min(b, outage.since)), (max(a, outage.t), b)) for a, b in stalls)
            stalls = [(a, b) for pair in cut for a, b in pair if a < b]
        return stalls

    @cached_property
    def backlogs(self) -> dict[str, list[Backlog]]:
        found = defaultdict(list)
        for backlog in backlogs(self._replay):
            found[backlog.controller].append(backlog)
        return found

    def _canary(self, name: str, requests: list[float], writes: list[float]) -> Iterator[Grace]:
        """Each answer says how long a request took, since the answer before it.

        The controller's clock stops while the probe waits, and as long again for each request that
        it made for this object in that time. A silence in which it ignored the canary measures no
        delay, and gives it nothing.
        """
        at_fault = [one.t for one in self._replay.indexed(ignored) if one.controller == name]
        answered = 0.0
        for probe in self._probes[name]:
            if any(answered < t <= probe.t for t in at_fault):
                answered = probe.t
                continue
            wait, silence = probe.t - probe.since, probe.t - answered - PROBE_SECONDS
            made = _within(requests, answered, probe.t) + _within(writes, answered, probe.t)
            start = max(answered, probe.t - max((1 + made) * wait, silence))
            near = probe.since - NEARBY_SECONDS, probe.t + NEARBY_SECONDS
            count = FEWEST_REQUESTS + min(_within(writes, *near), MAX_STATUS_WRITES)
            count = min(count + _within(requests, *near), MAX_REQUESTS)
            yield Grace(start, probe.t, Cause.CANARY, max(count * wait, silence), True, name)
            answered = probe.t
        # The last probe may still be waiting for its answer.
        silence = self._replay.end - answered - PROBE_SECONDS
        if not any(answered < t for t in at_fault):
            yield Grace(answered, self._replay.end, Cause.CANARY, silence, True, name)


def _within(times: list[float], start: float, end: float) -> int:
    return bisect_right(times, end) - bisect_left(times, start)


def late_reports(owner: Life[Workload], replay: Replay) -> Iterator[Grace]:
    """A controller times minReadySeconds from when it hears that a pod is Ready.

    A busy kubelet says so well after the moment that it puts in the pod. The timer is then late by
    as much, and by no more than its own length.
    """
    for life in descendants(owner, replay):
        for heard, _, since in life.state.map(lambda p: p and p.ready_since).pieces(life.born):
            seconds = owner.as_of(heard).min_ready
            if not (since and seconds and heard > replay.start):
                continue
            stamped = replay.local(since)[1]
            if stamped > life.born - TIMER_ROUNDING:  # or else it is the node's clock that is off
                late = min(heard - stamped - TIMER_ROUNDING, seconds + TIMER_ROUNDING)
                available = max(heard, stamped + seconds)
                yield Grace(available, heard + seconds + TIMER_ROUNDING, Cause.KUBELET, late)
