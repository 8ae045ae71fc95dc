"""Truth as a function of time, and how it is counted from spans of a pod's life."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import msgspec

from podtruth.history.steps import FOREVER, Steps, combine, without_repeats


class Between(NamedTuple):
    """The acceptable values of a field: one, unless a clock's uncertainty allows several."""

    low: int
    high: int

    def nearest(self, value: int) -> int:
        return min(max(value, self.low), self.high)

    def allows(self, value: int) -> bool:
        return self.low <= value <= self.high


UNDEFINED = Between(-(2**63), 2**63)
_INDEXED_WIDTH = 64


@lru_cache(maxsize=4096)
def exactly(value: int) -> Between:
    return Between(value, value)


class Span(msgspec.Struct, frozen=True, gc=False):
    """`name` may count from `start`, must count from `sure`, and no longer counts at `end`."""

    start: float
    end: float
    name: str
    sure: float = -FOREVER


class Truth:
    """What one field should have said, moment by moment."""

    def __init__(
        self,
        steps: Steps[Between],
        fact: str | tuple[str, str],
        names: Callable[[float], Iterable[str]] = lambda _: (),
        reported: Steps[int | None] | None = None,
    ) -> None:
        self.steps = steps
        self.names = names  # of what counted at a moment
        self.spans: list[Span] | None = None  # behind those names, if it is a plain count
        self.sums: Steps[int] | None = None  # for a field that adds up other statuses: their total
        self.show: Callable[[int], object] = str  # the value, in its fact
        self.loose = ""  # why it is only a pair of wide bounds, if it is
        self.reported = reported  # for a field that is not a number: what it said, numbered
        self._fact = fact  # "{} pod{s} {were} ready"; for a condition, why it is false, and true
        self._index: dict[int | None, list[int]] | None = None

    def explain(self, t: float, value: int) -> str:
        """The truth in words, as in: 2 pods were ready (web-0, web-1)."""
        if isinstance(self._fact, tuple):
            return self._fact[bool(value)]
        one = value == 1
        text = self._fact.format(
            self.show(value), s="" if one else "s", were="was" if one else "were"
        )
        names = sorted(set(self.names(t)))
        shown = names[:5] + ([f"and {len(names) - 5} more"] if len(names) > 5 else [])
        return f"{text} ({', '.join(shown)})" if names else text

    def last_true(self, value: int, t: float) -> float:
        """The last moment up to `t` at which the value was acceptable, or -FOREVER."""
        times, values = self.steps.times, self.steps.values
        now = bisect_right(times, t) - 1
        if values[now].allows(value):
            return t
        if self._index is None:
            self._index = defaultdict(list)
            for index, (low, high) in enumerate(values):
                for key in range(low, high + 1) if high - low < _INDEXED_WIDTH else (None,):
                    self._index[key].append(index)
        exact = self._index.get(value, [])
        position = bisect_right(exact, now)
        found = [exact[position - 1]] if position else []
        found += [i for i in self._index.get(None, ()) if i < now and values[i].allows(value)]
        return times[max(found) + 1] if found else -FOREVER


def count(spans: Iterable[Span], fact: str) -> Truth:
    kept = [span for span in spans if span.start < span.end]
    highs = _tally([span.start for span in kept], [span.end for span in kept])
    if any(span.sure > span.start for span in kept):
        sure = [span for span in kept if span.sure < span.end]
        lows = _tally([max(span.start, span.sure) for span in sure], [span.end for span in sure])
        steps = combine(Between, lows, highs)
    else:
        steps = Steps(highs.times, list(map(exactly, highs.values)))
    truth = Truth(steps, fact, lambda t: (s.name for s in kept if s.start <= t < s.end))
    truth.spans = kept
    return truth


def weighed(spans: Iterable[tuple[float, float, Between]]) -> Steps[Between]:
    """The sum of amounts, each from a start until an end."""
    lows, highs = Counter[float]({-FOREVER: 0}), Counter[float]()
    for start, end, amount in spans:
        for t, sign in ((start, 1), (end, -1)) if start < end else ():
            lows[t] += sign * amount.low
            highs[t] += sign * amount.high
    times = sorted(lows.keys() - {FOREVER})
    totals = (accumulate([changes[t] for t in times]) for changes in (lows, highs))
    return without_repeats(times, list(map(Between, *totals)))


def _tally(starts: list[float], ends: list[float]) -> Steps[int]:
    up, down = Counter(starts), Counter(ends)
    times = sorted({-FOREVER, *up, *down} - {FOREVER})
    return without_repeats(times, list(accumulate([up.get(t, 0) - down.get(t, 0) for t in times])))


@lru_cache(maxsize=4096)
def shortfall(wanted: Between, have: Between) -> Between:
    return Between(max(0, wanted.low - have.high), max(0, wanted.high - have.low))


def hull(values: Iterable[Between]) -> Between:
    lows, highs = zip(*values, strict=True)
    return Between(min(lows), max(highs))


def undefined_while(condition: Steps[bool], truths: Iterable[Truth]) -> None:
    for truth in truths:
        truth.steps = combine(lambda v, void: UNDEFINED if void else v, truth.steps, condition)


def at_most(spans: Iterable[Span]) -> Steps[int]:
    """How many of them may count."""
    return count(spans, "").steps.map(lambda counted: counted.high)
