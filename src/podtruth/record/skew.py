"""Estimating the cluster's clock from the Date header of its answers."""

import threading
from collections.abc import Callable
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache

WORTH_RECORDING = 0.02


class ClockEstimator:
    """A Date has whole seconds, but each answer bounds the offset and the bounds intersect."""

    def __init__(self, origin: float, report: Callable[[float, float], None]) -> None:
        self._origin, self._report = origin, report
        self._bounds: tuple[float, float] | None = None
        self._reported_width = 0.0
        self._lock = threading.Lock()

    def latest(self, timestamp: str) -> float | None:
        """The last moment, on our clock, at which the cluster's gave this whole second."""
        bounds = self._bounds
        return datetime.fromisoformat(timestamp).timestamp() + 1 - bounds[0] if bounds else None

    def observe(self, date: str, sent: float, received: float) -> None:
        second = _epoch(date)
        if second is None:
            return
        low, high = second - (received - self._origin), second + 1 - (sent - self._origin)
        with self._lock:
            old = self._bounds
            agrees = old is not None and low <= old[1] and high >= old[0]
            if old and agrees:
                low, high = max(low, old[0]), min(high, old[1])
            elif old:
                self._report(*old)  # so that a reader sees the contradiction too
            self._bounds = (low, high)
            if not agrees or self._reported_width - (high - low) > WORTH_RECORDING:
                self._reported_width = high - low
                self._report(low, high)


@lru_cache(maxsize=4)
def _epoch(date: str) -> float | None:
    try:
        return parsedate_to_datetime(date).timestamp()
    except ValueError:
        return None
