"""Noticing that a watch delivers late. A stalled connection looks just like a quiet one.

The API server stamps most writes with its time, in `managedFields`. A write that arrives well
after its stamp was held up on the way, and so was whatever else that watch had to tell.
"""

from collections.abc import Callable
from typing import Any

from podtruth.history.objects import Object, Workload
from podtruth.versions import Version


class Punctuality:
    """Of one watch."""

    def __init__(self, server: Version, on_stamp: Callable[[str], None]) -> None:
        """`on_stamp` gets the cluster's time of each write that tells it."""
        self._on_stamp = on_stamp
        self._stamps_values = server >= (1, 25)  # before, only a write of a new field was stamped
        self._stamps: dict[str, str] = {}

    def listed(self, raw: dict[str, Any]) -> None:
        self._stamps[raw["metadata"]["uid"]] = _stamp(raw)

    def changed(self, raw: dict[str, Any], before: Object | None, after: Object) -> None:
        stamp, earlier = _stamp(raw), self._stamps.get(after.uid, "")
        self._stamps[after.uid] = stamp
        # A write that only removes a field, or marks a deletion, keeps the stamp of an older one.
        if stamp > earlier or (stamp and self._stamps_values and _counter_set(before, after)):
            self._on_stamp(stamp)

    def gone(self, uid: str) -> None:
        self._stamps.pop(uid, None)


def _stamp(raw: dict[str, Any]) -> str:
    entries = raw["metadata"].get("managedFields") or ()
    stamp: str = max([entry.get("time") or "" for entry in entries], default="")
    return stamp


def _counter_set(before: Object | None, after: Object) -> bool:
    if not (isinstance(before, Workload) and isinstance(after, Workload)):
        return False
    return any(value and value != before.reported(field) for field, value in after.status.items())
