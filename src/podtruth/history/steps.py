"""Values that change at instants: the shape of everything that the rules compare."""

import math
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from typing import Any, Generic, TypeVar

T = TypeVar("T", covariant=True)
U = TypeVar("U")

FOREVER = math.inf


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
        times, last = self.times, len(self.times) - 1
        index = bisect_right(times, start) - 1
        while start < end:
            until = min(times[index + 1], end) if index < last else end
            yield start, until, self.values[index]
            start, index = until, index + 1

    def during(self, start: float, end: float) -> Sequence[T]:
        """The values taken in [start, end], both ends included."""
        return self.values[bisect_right(self.times, start) - 1 : bisect_right(self.times, end)]

    def map(self, function: Callable[[T], U]) -> "Steps[U]":
        return _without_repeats(self.times, list(map(function, self.values)))

    def first(self, test: Callable[[T], object], start: float = -FOREVER) -> float:
        """The first moment from `start` on at which the test holds, or FOREVER."""
        return next((t for t, _, value in self.pieces(start) if test(value)), FOREVER)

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
    times = sorted(set().union(*(steps.times for steps in inputs)))
    return _without_repeats(times, list(map(function, *(_sampled(s, times) for s in inputs))))


def _sampled(steps: Steps[U], times: list[float]) -> list[U]:
    """Its value at each of these times, which include all of its own."""
    changes, value = dict(zip(steps.times, steps.values, strict=True)), steps.values[0]
    return [value := changes.get(t, value) for t in times]


def _without_repeats(times: list[float], values: list[U]) -> Steps[U]:
    kept = [True, *map(operator.ne, values[1:], values)]
    return Steps(list(compress(times, kept)), list(compress(values, kept)))
