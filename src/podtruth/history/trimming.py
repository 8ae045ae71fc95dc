"""Cutting a history down in time."""

from collections.abc import Iterable

from podtruth.history.objects import Event
from podtruth.history.records import (
    Clock,
    Confined,
    Record,
    Seen,
    Served,
    Synced,
    Unrecorded,
    Unwatched,
    Upgrade,
)


def collapsed(records: Iterable[Record], before: float) -> list[Record]:
    """The same history from a moment on, with what came earlier reduced to the state by then."""
    state: dict[str, Seen] = {}
    served: dict[str, Served] = {}
    clocks: list[Record] = []
    kept: list[Record] = []
    for record in records:
        if isinstance(record, Synced):
            kept.append(Synced(max(record.t, before), record.ordered))
        elif record.t >= before or isinstance(record, Confined | Unrecorded | Unwatched | Upgrade):
            kept.append(record)
        elif isinstance(record, Clock):
            clocks = [record]
        elif isinstance(record, Served):
            served[record.kind] = record
        elif isinstance(record, Seen):
            version = record.object
            # Of an object's warnings, the last of each reason tells what they all do.
            key = (
                f"{version.about.uid} {version.reason}"
                if isinstance(version, Event)
                else version.uid
            )
            if record.gone:
                state.pop(key, None)
            else:
                state[key] = record
    return [*clocks, *served.values(), *state.values(), *kept]
