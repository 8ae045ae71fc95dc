"""Runs a function for each key that is due, never twice at once for the same key."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Callable

from podtruth.kube.client import ApiError

FIRST_RETRY_SECONDS = 0.1
LAST_RETRY_SECONDS = 5.0


class WorkQueue:
    """A refused or failed request delays only its own key, which is tried again."""

    def __init__(self, work: Callable[[str], None], *, workers: int) -> None:
        self._work, self._workers = work, workers
        self._changed = threading.Condition()
        self._due: dict[str, float] = {}
        self._busy: set[str] = set()
        self._failures: Counter[str] = Counter()

    def start(self) -> None:
        for _ in range(self._workers):
            threading.Thread(target=self._serve, daemon=True).start()

    def add(self, key: str, after: float = 0) -> None:
        with self._changed:
            self._due[key] = min(self._due.get(key, math.inf), time.monotonic() + after)
            self._changed.notify()

    def _take(self) -> str:
        with self._changed:
            while True:
                free = self._due.keys() - self._busy
                key = min(free, key=self._due.__getitem__, default=None)
                if key is None:
                    self._changed.wait()
                elif (remaining := self._due[key] - time.monotonic()) > 0:
                    self._changed.wait(remaining)
                else:
                    del self._due[key]
                    self._busy.add(key)
                    self._changed.notify()  # someone else must now wait for the next key
                    return key

    def _serve(self) -> None:
        while True:
            key = self._take()
            try:
                self._work(key)
                del self._failures[key]
            except ApiError as error:
                if error.status not in (404, 409):
                    logging.warning("%s: %s", key, error)
                delay = FIRST_RETRY_SECONDS * 2 ** min(self._failures[key], 10)
                self._failures[key] += 1
                self.add(key, min(delay, LAST_RETRY_SECONDS))
            with self._changed:
                self._busy.remove(key)
