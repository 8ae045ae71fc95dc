"""Matching selectors with labels in one namespace, without trying each against each.

Nearly every selector has a clause that asks for certain values of a label. Only the objects with
one of those values can match, so both indexes are keyed by a label and its value. They give
candidates, which the caller still tests with the whole selector.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Generic, TypeVar

from podtruth.history.objects import Selector

T = TypeVar("T")

_Label = tuple[str, str]


def _narrowest(
    selector: Selector, buckets: Mapping[_Label, Mapping[str, object]]
) -> list[_Label] | None:
    """The labels that one clause admits, choosing the clause whose buckets hold the least.

    The first clause would not do: all the selectors of a Helm release share its name.
    """
    clauses = ([(c.key, value) for value in c.values] for c in selector if c.operator == "In")
    return min(
        clauses,
        key=lambda labels: sum(len(buckets.get(label, ())) for label in labels),
        default=None,
    )


class ByLabels(Generic[T]):
    """Things that have labels, to be found by a selector."""

    def __init__(self) -> None:
        self._all: dict[str, T] = {}
        self._places: dict[str, int] = {}
        self._buckets: dict[_Label, dict[str, T]] = defaultdict(dict)

    def add(self, uid: str, labels: Mapping[str, str], thing: T) -> None:
        """Adding it again adds to its labels."""
        self._all[uid] = thing
        self._places.setdefault(uid, len(self._places))
        for label in labels.items():
            self._buckets[label][uid] = thing

    def candidates(self, selectors: Iterable[Selector]) -> list[T]:
        """For any of the selectors, in the order in which they were added."""
        found: set[str] = set()
        for selector in selectors:
            labels = _narrowest(selector, self._buckets)
            if labels is None:
                return list(self._all.values())
            for label in labels:
                found.update(self._buckets.get(label, ()))
        return [self._all[uid] for uid in sorted(found, key=self._places.__getitem__)]


class BySelector(Generic[T]):
    """Things that have a selector, to be found by labels."""

    def __init__(self) -> None:
        self._broad: dict[str, T] = {}  # their selectors ask for no particular value
        self._buckets: dict[_Label, dict[str, T]] = defaultdict(dict)
        self._filed: dict[str, set[_Label]] = {}

    def __bool__(self) -> bool:
        return bool(self._broad or self._filed)

    def put(self, uid: str, selector: Selector, thing: T) -> None:
        self.remove(uid)
        labels = _narrowest(selector, self._buckets)
        if labels is None:
            self._broad[uid] = thing
            return
        self._filed[uid] = set(labels)
        for label in labels:
            self._buckets[label][uid] = thing

    def remove(self, uid: str) -> None:
        self._broad.pop(uid, None)
        for label in self._filed.pop(uid, ()):
            del self._buckets[label][uid]
            if not self._buckets[label]:
                del self._buckets[label]

    def candidates(self, labels: Mapping[str, str]) -> Iterator[T]:
        yield from self._broad.values()
        for label in labels.items():
            yield from self._buckets.get(label, {}).values()
