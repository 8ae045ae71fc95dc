"""The loop that prods one controller and times its answers."""

import itertools
import threading
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from podtruth import journal
from podtruth.history.records import PROBE_SECONDS
from podtruth.history.selectors import Json
from podtruth.kube.client import Api, ApiError, Listing
from podtruth.kube.resources import path_of
from podtruth.kube.watch import Watch
from podtruth.providers.ledger import Ledger
from podtruth.record.pulse import Answer

NAME = "podtruth-canary"


class Site(NamedTuple):
    api: Api
    ledger: Ledger
    namespace: str
    pod_patch: Json


class Probe(ABC):
    """Prods one controller again and again, and notes when it has reacted."""

    def __init__(self, site: Site, controller: str, kind: str) -> None:
        self.site, self.controller, self.kind = site, controller, kind
        api, namespace = site.api, site.namespace
        self._thread: threading.Thread | None = None
        self.answered = threading.Event()
        self._news = threading.Condition()
        self._heard: tuple[Json, bool, float] | None = None
        self._stopped = False
        self._lists = 0
        self._watch = Watch(
            api,
            path_of(kind, namespace),
            on_list=self._listed,
            on_change=self._hear,
            fieldSelector=f"metadata.name={NAME}",
        )

    @abstractmethod
    def prod(self, count: int) -> Json: ...

    @abstractmethod
    def reacted(self, sent: Json, seen: Json, gone: bool) -> bool: ...

    def start(self, answers: Path) -> None:
        """Raises if the cluster refuses this canary."""
        self._watch.start()
        first = time.monotonic(), self.prod(0)
        self._thread = threading.Thread(target=self._run, args=(answers, *first), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        with self._news:
            self._stopped = True
            self._news.notify_all()
        self._watch.stop()
        if self._thread:
            self._thread.join(timeout=2)

    def _run(self, answers: Path, sent: float, written: Json | None) -> None:
        for count in itertools.count(1):
            if written and (answered := self._await(written)):
                with suppress(OSError):
                    journal.append(answers, Answer(self.controller, sent, answered))
                self.answered.set()
            with self._news:
                if self._news.wait_for(
                    lambda: self._stopped, sent + PROBE_SECONDS - time.monotonic()
                ):
                    return
            sent, written = time.monotonic(), None
            with suppress(ApiError):  # a missing answer reads as delay, which it is
                written = self.prod(count)

    def _listed(self, listing: Listing) -> None:
        for raw in listing.items:
            self._hear(raw, False)
        with self._news:
            self._lists += 1
            self._news.notify_all()

    def _hear(self, raw: Json, gone: bool) -> None:
        with self._news:
            self._heard = (raw, gone, time.monotonic())
            self._news.notify_all()

    def _await(self, written: Json) -> float | None:
        def answered() -> float | None:
            heard = self._heard
            return heard[2] if heard and self.reacted(written, heard[0], heard[1]) else None

        with self._news:
            lists = self._lists  # an answer may be lost between two of them
            self._news.wait_for(
                lambda: self._stopped or answered() or self._lists > lists, timeout=30
            )
            return answered()
