"""Measuring the controllers' backlogs over the whole cluster, for a history of one namespace.

A controller has one work queue for all namespaces, so what holds a workload up is often elsewhere.
Nothing of the other namespaces reaches the history except `Backlog` records, which name no object.

Pods and endpoints are by far the most objects, so they are never listed: only their changes are
followed. The workloads are listed, to know which of them are waiting already.
"""

import threading
from functools import partial

from msgspec.structs import replace

from podtruth.check.backlog import BRIDGED_SECONDS, PAUSE_SECONDS, Queues
from podtruth.history.objects import Pod
from podtruth.history.records import Backlog, Confined, Seen
from podtruth.history.selectors import Json
from podtruth.kube.client import Api, ApiError, Listing
from podtruth.kube.resources import path_of
from podtruth.kube.watch import Watch
from podtruth.model.keeping import condition
from podtruth.model.kinds import KINDS
from podtruth.record.extract import Extractor
from podtruth.record.recorder import Recorder
from podtruth.text import plural

_UNLISTED = ("Pod", "Endpoints", "EndpointSlice")
# A backlog that has been over for this long is in the history, and cannot grow any more.
_KEEP_SECONDS = 2 * BRIDGED_SECONDS


class Survey:
    def __init__(self, api: Api, recorder: Recorder) -> None:
        self._api, self._recorder = api, recorder
        self._extract = Extractor()
        self._extract.verbatim = True  # nothing is stored, so no private text needs to be learned
        self._lock = threading.Lock()
        self._queues = Queues()
        self._watches: list[Watch] = []
        self._recorded: set[Backlog] = set()
        self._confined = False
        self._began: float | None = None
        self.ready: float | None = None  # since when it has been measuring

    def start(self) -> None:
        """It does nothing the second time, or if the history has every namespace."""
        recorder = self._recorder
        if self._began is not None or not recorder.writer.history.header.namespace:
            return
        self._began = recorder.now()
        # Pods come first: an account that is confined to the namespace then costs one request.
        for kind in (*_UNLISTED, *KINDS):
            if kind not in recorder.unreadable and not self._follow(kind) and kind == "Pod":
                return
        self.ready = recorder.now()

    def record(self) -> None:
        """Put the backlogs that are new, or have grown, in the history."""
        if self.ready is None:
            return
        with self._lock:
            found = self._queues.backlogs()
            self._queues.forget(self._recorder.now() - _KEEP_SECONDS)
        for backlog in found:
            if backlog not in self._recorded:
                # One that was under way when we began to look was there before, too.
                under_way = backlog.since <= self.ready + PAUSE_SECONDS
                self._recorder.writer.append(replace(backlog, since=0) if under_way else backlog)
        self._recorded = set(found)

    def stop(self) -> None:
        for watch in self._watches:
            watch.stop()

    def _follow(self, kind: str) -> bool:
        watch = Watch(
            self._api,
            path_of(kind),
            on_list=partial(self._listed, kind),
            on_change=partial(self._changed, kind),
            on_error=partial(self._failed, kind),
        )
        try:
            self._watches.append(watch.start(changes_only=kind in _UNLISTED))
        except ApiError as error:
            self._confine(kind, error)
            return False
        return True

    def _failed(self, kind: str, error: ApiError) -> bool:
        refused = error.status in (403, 405)
        if refused:
            self._confine(kind, error)
        return not refused

    def _confine(self, kind: str, error: ApiError) -> None:
        if self._confined:
            return
        self._confined = True
        if error.status == 403:
            reason = f"this account may not list and watch {plural(kind)} in all namespaces"
        else:
            reason = f"the {plural(kind)} of the other namespaces could not be read"
        self._recorder.writer.append(Confined(self._recorder.now(), reason))

    def _listed(self, kind: str, listing: Listing) -> None:
        for raw in listing.items:
            version = self._extract(kind, raw)
            with self._lock:
                self._queues.add(Seen(self._recorder.now(), "list", version))

    def _changed(self, kind: str, raw: Json, gone: bool) -> None:
        version = self._extract(kind, raw)
        with self._lock:
            t = self._recorder.now()
            if isinstance(version, Pod) and (before := self._before(version, raw)):
                self._queues.add(Seen(t, "list", before))
            self._queues.add(Seen(t, "watch", version, gone))

    def _before(self, pod: Pod, raw: Json) -> Pod | None:
        """What a pod was before the first change that we see of it, by its timestamps.

        None if it is new, or if this is not the first.
        """
        if self._queues.knows(pod.uid) or self._is_recent(raw["metadata"].get("creationTimestamp")):
            return None
        turned = self._is_recent(condition(raw, "Ready").get("lastTransitionTime"))
        return replace(pod, ready=not pod.ready if turned else pod.ready, deleting=False)

    def _is_recent(self, timestamp: str | None) -> bool:
        moment = self._recorder.local_time(timestamp) if timestamp else None
        return moment is not None and self._began is not None and moment >= self._began
