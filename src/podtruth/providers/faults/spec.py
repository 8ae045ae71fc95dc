"""A fault as it is asked for, in a verb or as text such as `refuse:Pod@2`."""

import re
from typing import cast, get_args

import msgspec

from podtruth.errors import UsageError
from podtruth.history.records import FaultSort

SORTS: tuple[str, ...] = tuple(sort for sort in get_args(FaultSort) if sort != "upgrade")
ON_A_WRITE = ("refuse", "conflict", "lose")
MAX_FAULTS = 200
MAX_SECONDS = 300

_TEXT = re.compile(
    r"(?P<sort>[a-z-]+)(:(?P<kind>[A-Za-z][A-Za-z0-9]{0,62}))?"
    r"(@(?P<first>\d{1,4})(-(?P<last>\d{1,4}))?)?(\+(?P<seconds>\d{1,4}(\.\d{1,3})?)s?)?",
    re.ASCII,
)


class FaultSpec(msgspec.Struct, frozen=True):
    sort: FaultSort
    kind: str = ""  # whose watch is held back, or whose writes are counted
    write: int = 0  # which write sets it off, from 1; 0 is at once
    seconds: float = 0  # of a pause or a stale cache; 0 is twice the allowed lag

    def __post_init__(self) -> None:
        if self.sort not in SORTS:
            raise UsageError(
                f"There is no fault {self.sort!r:.40}. Choose from {', '.join(SORTS)}."
            )
        if self.write < (self.sort in ON_A_WRITE):
            raise UsageError(f"The fault {self.sort} counts writes from 1, not from {self.write}.")
        if not 0 <= self.seconds <= MAX_SECONDS * (self.sort in ("pause", "stale")):
            raise UsageError(f"Only pause and stale take seconds, and at most {MAX_SECONDS}.")

    def __str__(self) -> str:
        parts = {":": self.kind, "@": self.write, "+": self.seconds and f"{self.seconds:g}s"}
        return self.sort + "".join(f"{sign}{value}" for sign, value in parts.items() if value)


def read_faults(text: str) -> list[FaultSpec]:
    """A list with commas. `@1-4` stands for four faults, and `all` for one of each sort."""
    found: list[FaultSpec] = []
    for entry in map(str.strip, text.split(",")):
        for word in SORTS if entry == "all" else [entry]:
            if not (match := _TEXT.fullmatch(word)):
                raise UsageError(
                    f"Cannot read the fault {word[:60]!r}. Write SORT[:KIND][@WRITE][+SECONDS], as "
                    f"in kill@2 or stale:Pod+10s. The sorts: {', '.join(SORTS)}."
                )
            sort, stale = cast(FaultSort, match["sort"]), match["sort"] == "stale"
            first = int(match["first"] or not stale)
            writes = range(first, int(match["last"] or first) + 1)
            if not 0 < len(writes) <= MAX_FAULTS - len(found):
                raise UsageError(f"{word} must count upward, and to {MAX_FAULTS} faults in all.")
            kind, seconds = match["kind"] or "Pod" * stale, float(match["seconds"] or 0)
            found += [FaultSpec(sort, kind, write, seconds) for write in writes]
    return list(dict.fromkeys(found))
