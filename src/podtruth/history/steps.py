"""Values that change at instants: the shape of everything that the rules compare."""

import math
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from typing import Any, Generic, TypeVar

T = TypeVar("T", covariant=True)
U = TypeVar("U")

FOREVER = math.inf
# Writes that were seen at one instant are spread by this much, so that time alone orders them.
TICK = 1e-6


def exact(t: float) -> float:
    """A moment that was calculated, as the very number that a record of that moment has.

    In floats, a start plus a duration can fall just short of the end that the duration was taken
    from. A finding that is still open would then seem to be over.
    """
    return round(t, 9)


class Steps(Generic[T]):
    """A step function of time. `values[i]` holds from `times[i]` until the next time."""

    __slots__ = ("times", "values")

    def __init__(self, times: list[float], values: Sequence[T]) -> None:
        self.times = times  # ascending, and the first is -FOREVER
        self.values = values

    @staticmethod
    def constant(value: U) -> "Steps[U]":
        return Steps([-FOREVER], [value])

    def at(self, t: float) -> T:
        return self.values[bisect_right(self.times, t) - 1]

    def before(self, t: float) -> T:
        return self.values[max(bisect_left(self.times, t) - 1, 0)]

    def pieces(
        self, start: float = -FOREVER, end: float = FOREVER
    ) -> Iterator[tuple[float, float, T]]:
        """Each (from, until, value) within [start, end)."""
        if start >= end:
            return iter(())
        first, last = bisect_right(self.times, start), bisect_left(self.times, end)
        edges = self.times[first:last]
        return zip([start, *edges], [*edges, end], self.values[first - 1 : last], strict=True)

    def during(self, start: float, end: float) -> Sequence[T]:
        """The values taken in [start, end], both ends included."""
        return self.values[bisect_right(self.times, start) - 1 : bisect_right(self.times, end)]

    def map(self, function: Callable[[T], U]) -> "Steps[U]":
        return without_repeats(self.times, list(map(function, self.values)))

    def masked(self, keep: "Steps[bool]", otherwise: U) -> "Steps[T | U]":
        """Its own value while `keep` holds, and another the rest of the time."""
        times: list[float] = []
        values: list[T | U] = []
        for start, end, kept in keep.pieces():
            first, last = bisect_right(self.times, start), bisect_left(self.times, end)
            times += [start, *self.times[first:last]] if kept else [start]
            values += self.values[first - 1 : last] if kept else [otherwise]
        return without_repeats(times, values)

    def first(self, test: Callable[[T], object], start: float = -FOREVER) -> float:
        """The first moment from `start` on at which the test holds, or FOREVER."""
        for index in range(bisect_right(self.times, start) - 1, len(self.times)):
            if test(self.values[index]):
                return max(start, self.times[index])
        return FOREVER

    def last(self, test: Callable[[T], object], end: float) -> float:
        """The last moment up to `end` at which the test held, or -FOREVER."""
        for index in range(bisect_right(self.times, end) - 1, -1, -1):
            if test(self.values[index]):
                return end
            end = self.times[index]
        return -FOREVER


def combine(function: Callable[..., U], *inputs: Steps[Any]) -> Steps[U]:
    """The function of the inputs' values, moment by moment."""
    if not inputs:
        return Steps.constant(function())
    moving = [steps.times for steps in inputs if len(steps.times) > 1]
    times = moving[0] if len(moving) == 1 else sorted({-FOREVER}.union(*moving))
    return without_repeats(times, list(map(function, *(_sampled(s, times) for s in inputs))))


def _sampled(steps: Steps[U], times: list[float]) -> Sequence[U]:
    """Its value at each of these times, which include all of its own."""
    if steps.times is times:
        return steps.values
    if len(steps.times) == 1:
        return [steps.values[0]] * len(times)
    changes, value = dict(zip(steps.times, steps.values, strict=True)), steps.values[0]
    return [value := changes.get(t, value) for t in times]


def without_repeats(times: list[float], values: list[U]) -> Steps[U]:
    kept = [True, *map(operator.ne, values[1:], values)]
    return Steps(list(compress(times, kept)), list(compress(values, kept)))


def overlap(spans: Iterable[tuple[float, float]], start: float, end: float) -> float:
    """How much of the time from `start` to `end` lies in any of the spans."""
    total = 0.0
    for a, b in sorted(spans):
        total += max(0, min(b, end) - max(a, start))
        start = max(start, b)
    return total


def stretches(steps: Steps[Any]) -> Iterator[tuple[float, float]]:
    """Each (from, until) in which it holds."""
    return ((a, b) for a, b, holds in steps.map(bool).pieces() if holds)


def following(times: Sequence[float], t: float) -> float:
    """The first of some times, which are in order, that comes after `t`; or FOREVER."""
    index = bisect_right(times, t + TICK / 2)
    return times[index] if index < len(times) else FOREVER
