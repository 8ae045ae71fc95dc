"""The one owner of time: by when a controller must react, and how old its view may be.

A controller learns of a change through its informer cache, puts the object on a work queue, and
writes when a worker gets to it. So its status is always a little behind. The *allowed lag* says
how far: 3 s, unless `--budget` or a custom kind's definition says otherwise.

Sometimes a controller cannot be expected to react at all: its client is rate limited, or the
scenario has paused it. Each such stretch of time is a *grace*. Think of the controller as having a
stopwatch that starts at the change and stops during every grace. It is late when that stopwatch
passes the allowed lag. Three things follow from this picture:

- Graces compose. Two at the same time stop the watch once, so no number of them gives a controller
  more time than has really passed.
- A grace that begins after the deadline does not move it.
- A grace has a `bound`: the most that graces of its cause can add to one deadline. A controller
  that is always a little busy is therefore still late in the end.

The same stopwatch, run backwards from a write, says how old a cache that write may rest on. Only
graces that `age` the cache count then. A paused controller goes on from the cache that it had, and
one that was restarted reads a new one.

Some graces are certain, and others were only measured, such as a canary's slow answer. A `Lag` has
either the certain ones, or all. What a rule finds with both is a finding. What it finds only with
the first is undecided. So a measured delay never makes a pass.

Nothing else reads the allowed lag. Rules, truths and known bugs ask a `Lag`, and so does whatever
decides how long to keep watching.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

from podtruth.history.records import Header
from podtruth.history.steps import FOREVER, Steps

T = TypeVar("T")

# A step can take several syncs, as when a Deployment's goes through a ReplicaSet, or a DaemonSet
# first waits for its expectations. So a controller gets this many times the allowed lag for one.
LAGS_FOR_A_STEP = 3
# A timer for minReadySeconds is set one second late, since timestamps have whole seconds
# (updatePod in replica_set.go, and the same in the other controllers).
TIMER_ROUNDING = 1.0
_ROUNDING = 1e-9  # what floats may leave of a bound that is used up


class Cause(StrEnum):
    """Why a controller is not charged for some time. The value is how a result words it."""

    BATCHING = "its batching of changes"
    RATE_LIMIT = "its client's rate limit"
    FAULT = "a fault"
    BACK_OFF = "its back-off after a failed write"
    RESTART = "a restart or a pause"
    START_UP = "its start-up"
    NODE_MONITOR = "its period between looks at the nodes"
    OTHER_RELEASE = "another release"
    # These were only measured.
    CANARY = "a slow canary"
    BACKLOG = "a backlog"
    UNSEEN_BACKLOG = "a backlog that may be out of sight"
    STALL = "a stall of podtruth's own"
    KUBELET = "a kubelet's late report"

    @property
    def measured(self) -> bool:
        return self in (
            Cause.CANARY,
            Cause.BACKLOG,
            Cause.UNSEEN_BACKLOG,
            Cause.STALL,
            Cause.KUBELET,
        )


class Grace(NamedTuple):
    start: float
    end: float
    cause: Cause
    bound: float = FOREVER
    ages: bool = False  # afterwards, the controller may still act on the cache that it had before
    controller: str = ""  # where several are involved, each has its own bound

    @property
    def account(self) -> tuple[Cause, str]:
        """The graces that have the same one share their bound."""
        return self.cause, self.controller


def always(cause: Cause, seconds: float) -> Grace:
    """So many seconds more after any change."""
    return Grace(-FOREVER, FOREVER, cause, bound=seconds)


class Lag:
    def __init__(self, allowed: float, graces: Iterable[Grace] = ()) -> None:
        self.allowed = allowed  # only for a report to print, or to write into a script
        self.graces = [grace for grace in graces if grace.start < grace.end and grace.bound > 0]

    @classmethod
    def allowed_in(cls, header: Header) -> "Lag":
        """With no grace."""
        return cls(header.budget)

    def __str__(self) -> str:
        return f"{self.allowed:g} s"

    def with_graces(self, *graces: Grace) -> "Lag":
        return Lag(self.allowed, (*self.graces, *graces))

    def with_allowed(self, seconds: float) -> "Lag":
        """For a field whose definition gives it a lag of its own."""
        return Lag(seconds, self.graces)

    @cached_property
    def bare(self) -> "Lag":
        """For what no grace can explain."""
        return Lag(self.allowed)

    def due(self, t: float) -> float:
        """By when a change at `t` must show."""
        return self._forwards.moment_at(t, self.allowed)

    def step_due(self, t: float) -> float:
        """By when a controller must take a step that it owes from `t` on."""
        return self._forwards.moment_at(t, LAGS_FOR_A_STEP * self.allowed)

    def oldest_view(self, t: float) -> float:
        """The moment of the oldest cache that a write at `t` may rest on."""
        return -self._backwards.moment_at(-t, self.allowed)

    def views(self, steps: Steps[T], t: float) -> Sequence[T]:
        """Each value that a controller's cache may hold at `t`, the oldest first."""
        return steps.during(self.oldest_view(t), t)

    def charged(self, start: float, end: float) -> float:
        """How much of this time is no grace."""
        return end - start - sum(self.given(start, end).values())

    def given(self, start: float, end: float) -> dict[Cause, float]:
        """The rest of it, by cause."""
        seconds: dict[Cause, float] = defaultdict(float)
        for a, b, grace in self._forwards.stops(start, end):
            seconds[grace.cause] += b - a
        return seconds

    def is_late(self, start: float, end: float) -> bool:
        return end - start > self.allowed and end > self.due(start)

    def excess(self, start: float, end: float) -> float:
        """By how much a reaction at `end` to a change at `start` is late. Negative if in time."""
        return self.charged(start, end) - self.allowed

    def step_excess(self, start: float, end: float) -> float:
        return self.charged(start, end) - LAGS_FOR_A_STEP * self.allowed

    def decided(self, t: float, timer: float = 0) -> float:
        """Until when to watch a value that is wrong from `t` on, to tell late from stuck.

        That is the allowed lag twice over. If the value waits for a `timer` of so many seconds, it
        is also long enough for a timer that is a whole round late.
        """
        return max(self.due(self.due(t)), self.due(t) + timer + TIMER_ROUNDING)

    @cached_property
    def _forwards(self) -> "_Stopwatch":
        return _Stopwatch(self.graces)

    @cached_property
    def _backwards(self) -> "_Stopwatch":
        return _Stopwatch([g._replace(start=-g.end, end=-g.start) for g in self.graces if g.ages])


class _Spending:
    """What one run of a stopwatch has used of each cause's bound.

    Where two causes overlap, either can pay for that time. If the one that paid runs out later, the
    other takes its payment over. Or else one more grace could bring a deadline forward, by using up
    a bound on time that was covered anyway.
    """

    def __init__(self) -> None:
        self._used: dict[tuple[Cause, str], float] = defaultdict(float)
        # The payments of each that another could have made: their seconds, and who else could.
        self._shared: dict[tuple[Cause, str], list[tuple[float, list[Grace]]]] = defaultdict(list)

    def take(self, grace: Grace, wanted: float, in_force: list[Grace]) -> tuple[float, Grace]:
        """As many of the wanted seconds as this grace has left."""
        if grace.bound == FOREVER:
            return wanted, grace
        seconds = min(wanted, grace.bound - self._used[grace.account])
        if seconds < _ROUNDING and seconds < wanted:
            return 0, grace
        self._used[grace.account] += seconds
        self._note(grace, seconds, in_force)
        return seconds, grace

    def take_back(self, grace: Grace, wanted: float, in_force: list[Grace]) -> tuple[float, Grace]:
        """The same for one that has run out, and the grace that pays in its place."""
        payments = self._shared[grace.account]
        while payments and self._used[grace.account] <= grace.bound + _ROUNDING:
            paid, others = payments.pop()
            for other in others:
                if seconds := self.take(other, min(wanted, paid), [])[0]:
                    if paid - seconds > _ROUNDING:
                        payments.append((paid - seconds, others))
                    self._note(grace, seconds, in_force)
                    return seconds, other
        return 0, grace

    def _note(self, grace: Grace, seconds: float, in_force: list[Grace]) -> None:
        if others := [other for other in in_force if other.account != grace.account]:
            self._shared[grace.account].append((seconds, others))


class _Stopwatch:
    def __init__(self, graces: list[Grace]) -> None:
        """Time is cut at every start and end of a grace, and each piece lists those in force."""
        self._edges = sorted({t for grace in graces for t in (grace.start, grace.end)})
        self._in_force: list[list[Grace]] = [[] for _ in self._edges[1:]]
        # Where graces overlap, use the one with no bound, and then the one that ends first.
        for grace in sorted(graces, key=lambda grace: (grace.bound < FOREVER, grace.end)):
            first, last = (bisect_left(self._edges, t) for t in (grace.start, grace.end))
            for index in range(first, last):
                self._in_force[index].append(grace)
        # A large sync has thousands of graces with one bound. Then nothing needs to be shared out,
        # and it is enough to know what a stopwatch from the first edge shows at each of the others.
        self._bound = graces[0].bound if graces else 0
        self._readings: list[float] = []
        alike = len({(grace.account, grace.bound) for grace in graces}) == 1
        if alike and self._edges[-1] - self._edges[0] < FOREVER:
            pieces = zip(pairwise(self._edges), self._in_force, strict=True)
            running = (0 if in_force else b - a for (a, b), in_force in pieces)
            self._readings = list(accumulate(running, initial=0.0))

    def stops(self, start: float, end: float) -> Iterator[tuple[float, float, Grace]]:
        """Each (from, until, grace) in which a stopwatch that was started at `start` stands."""
        spending = _Spending()
        for index in range(max(bisect_right(self._edges, start) - 1, 0), len(self._in_force)):
            t, until = max(self._edges[index], start), min(self._edges[index + 1], end)
            if t >= end:
                return
            in_force = self._in_force[index]
            for take in (spending.take, spending.take_back):
                for grace in in_force:
                    while t < until:
                        seconds, paid_by = take(grace, until - t, in_force)
                        if not seconds:
                            break
                        stop = until if seconds >= until - t else t + seconds
                        yield t, stop, paid_by
                        t = stop

    def _stands_for(self, start: float, reading: float) -> float:
        """How long it would stand before it shows so many seconds, if there were no bound."""
        edges, readings = self._edges, self._readings
        first = bisect_right(edges, start) - 1
        if first < 0:
            shown = start - edges[0]
        elif first < len(self._in_force) and self._in_force[first]:
            shown = readings[first]
        else:
            shown = readings[first] + start - edges[first]
        last = bisect_left(readings, shown + reading) - 1
        if last <= first:
            return 0
        return edges[last] - start - (readings[last] - shown)

    def moment_at(self, start: float, reading: float) -> float:
        """When a stopwatch that was started at `start` shows so many seconds."""
        moment = start + reading
        if self._readings and abs(start) < FOREVER:
            return moment + min(self._stands_for(start, reading), self._bound)
        if self._edges and abs(start) < FOREVER:
            for a, b, _ in self.stops(start, FOREVER):
                if a >= moment:
                    break
                moment += b - a
        return moment
