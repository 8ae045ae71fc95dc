"""The loop that prods one controller and times its answers."""

import itertools
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from podtruth import journal
from podtruth.history.records import COLLECTOR, PROBE_SECONDS
from podtruth.history.selectors import Json
from podtruth.kube.client import Api, ApiError, Listing
from podtruth.kube.resources import path_of
from podtruth.kube.watch import Watch
from podtruth.providers.ledger import Ledger
from podtruth.record.canary.inquiry import OVERDUE_SECONDS, Inquiry
from podtruth.record.canary.work import Work
from podtruth.record.pulse import Answer

NAME = "podtruth-canary"
# A change that has had no answer for so long is followed by another, unless it can still show why.
AGAIN_SECONDS = 30.0


class Site(NamedTuple):
    api: Api
    ledger: Ledger
    namespace: str
    pod_patch: Json
    ours: bool  # podtruth made the cluster, so it knows what work a controller can have there


class Probe(ABC):
    """Prods one controller again and again, and notes when it has reacted."""

    def __init__(self, site: Site, controller: str, kind: str) -> None:
        self.site, self.controller, self.kind = site, controller, kind
        api, namespace = site.api, site.namespace
        self._thread: threading.Thread | None = None
        # It has answered a create and an update, or it was shown to ignore one.
        self.assessed = threading.Event()
        self._others: Sequence[Probe] = ()
        self._last_answer = time.monotonic()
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

    def make_twin(self, cleanup: ExitStack) -> Callable[[], bool]:
        """Make a new object like the canary. Return a test of whether it has been served."""
        return lambda: False

    def is_lost(self, sent: Json, seen: Json, gone: bool) -> bool:
        """Whether somebody has taken the canary away, so that no answer can come."""
        return False

    def start(self, answers: Path, others: Sequence["Probe"]) -> None:
        """Raises if the cluster refuses this canary."""
        self._others = others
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
            if written and (answered := self._await_or_inquire(answers, sent, written)):
                self._last_answer = answered
                with suppress(OSError):
                    journal.append(answers, Answer(self.controller, sent, answered))
                if count > 1:
                    self.assessed.set()
            pause = sent + PROBE_SECONDS - time.monotonic() if count > 1 else 0
            with self._news:
                if self._news.wait_for(lambda: self._stopped, pause):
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

    def _await_or_inquire(self, answers: Path, sent: float, written: Json) -> float | None:
        """The time of the answer. While the change is ignored, say so once a second."""
        inquiry = Inquiry(sent, stops_for_discovery=self.controller in (COLLECTOR, "ResourceQuota"))
        lists = self._lists  # an answer may be lost between two of them
        with ExitStack() as cleanup:
            look = None
            while not (answered := self._await(written)):
                now, heard = time.monotonic(), self._heard
                if self._stopped or self._lists > lists:
                    return None
                if heard and self.is_lost(written, heard[0], heard[1]):
                    return None
                if not inquiry.is_overdue(now):
                    continue
                if not self._others_answer(now):
                    inquiry.others_were_silent()
                if evidence := inquiry.evidence(now):
                    with suppress(OSError):
                        journal.append(answers, Answer(self.controller, sent, now, evidence))
                    self.assessed.set()
                elif inquiry.void:
                    if now - sent > AGAIN_SECONDS:
                        return None
                else:
                    try:
                        look = look or self._begin(inquiry, cleanup)
                        look()
                    except ApiError:
                        inquiry.void = True
            return answered

    def _others_answer(self, now: float) -> bool:
        """Most of them, since more than one controller may be at fault, or have a backlog."""
        others = [probe for probe in self._others if probe is not self]
        answering = [p for p in others if now - p._last_answer <= PROBE_SECONDS + OVERDUE_SECONDS]
        return 2 * len(answering) > len(others)

    def _begin(self, inquiry: Inquiry, cleanup: ExitStack) -> Callable[[], None]:
        """Return what tells the inquiry the news."""
        work = Work(self.site.api, self.controller) if self.site.ours else None
        if work:
            cleanup.callback(work.stop)
            work.start()
        made, is_served, served = time.monotonic(), self.make_twin(cleanup), False

        def look() -> None:
            nonlocal served
            if not served and (served := is_served()):
                inquiry.twin_was_served(made, time.monotonic())
            if work:
                inquiry.may_have_worked(work.last)

        return look

    def _await(self, written: Json) -> float | None:
        def answered() -> float | None:
            heard = self._heard
            return heard[2] if heard and self.reacted(written, heard[0], heard[1]) else None

        with self._news:
            self._news.wait_for(lambda: self._stopped or answered(), timeout=PROBE_SECONDS)
            return answered()
