"""Who deleted a pod, and what a controller was refused: from the audit log to one history."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

from podtruth.history.objects import Object, Pod
from podtruth.history.records import Clock, Deletion, Gap, Refused, Seen
from podtruth.kube.client import Api, ApiError
from podtruth.kube.resources import path_of
from podtruth.model.kinds.event import gist
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.providers import audit
from podtruth.record.audit_events import AuditEvent, PodId, parse
from podtruth.record.recorder import DRAIN_SECONDS, Recorder
from podtruth.waiting import wait_until

K = TypeVar("K", bound=Object)

READ_SECONDS = 0.1
_VERBS: dict[str, Literal["create", "update", "delete"]] = {
    "create": "create",
    "update": "update",
    "patch": "update",
    "delete": "delete",
}


class Auditor:
    """Follows the log for one namespace, from before that namespace is made."""

    def __init__(self, recorder: Recorder, api: Api, state_dir: Path) -> None:
        self._recorder, self._api = recorder, api
        self._namespace = recorder.writer.history.header.namespace
        self._tail = audit.Tail(audit.log_file(state_dir))
        self._awaited: bytes | None = None  # a mark that has yet to be read
        # By a pod's name, when each pod of that name was created, and its UID.
        self._created: dict[str, list[tuple[float, str]]] = defaultdict(list)
        self._deleted: set[str] = set()  # the UIDs of the pods that have their `Deletion`
        # A deletion may take effect and yet be logged with no answer, or with a server error: if
        # the API server is killed, or the client is, just then. These are by their requests' ids.
        self._undecided: dict[str, AuditEvent] = {}
        self._ownerless: list[AuditEvent] = []  # refusals about what the recorder has yet to see
        self._lock = threading.Lock()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._follow, name="audit", daemon=True)
        self._thread.start()

    def drain(self, end: float) -> None:
        """Get everything before `end` into the history, or else record a gap.

        The recorder must have been drained first.
        """
        if not self._catch_up() or self._tail.skipped_a_file:
            self._gap("the audit log could not be followed")
            return
        with self._lock:
            for pod, seen in self._seen_deleted().items():
                if seen > end or pod.uid in self._deleted:
                    continue
                if request := self._last_undecided(pod):
                    self._write_deletion(pod, request)
                else:
                    self._gap(f"the audit log does not say who deleted pod {pod.name}")

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()
        self._tail.close()

    def _follow(self) -> None:
        while not self._stopped.wait(READ_SECONDS):
            self._read()

    def _catch_up(self) -> bool:
        def has_read_mark() -> bool:
            self._read()
            return self._awaited is None

        with suppress(ApiError):
            with self._lock:  # or the other thread might pass the mark before it is awaited
                self._awaited = audit.mark(self._api, self._namespace)
            return wait_until(has_read_mark, every=0.01, seconds=DRAIN_SECONDS)
        return False

    def _read(self) -> None:
        # All scenarios share the log, so most lines are dropped before they are parsed.
        ours = f"/namespaces/{self._namespace}/".encode()
        with self._lock:
            for line in self._tail.lines():
                if ours not in line:
                    continue
                if self._awaited and self._awaited in line:
                    self._awaited = None
                event = parse(line)
                if event and event.namespace == self._namespace:
                    self._take(event)
            self._ownerless = [it for it in self._ownerless if not self._write_refusal(it)]

    def _take(self, event: AuditEvent) -> None:
        self._undecided.pop(event.id, None)
        if event.dry_run:
            return
        if event.deletes_pods:
            if event.succeeded:
                for pod in self._pods_of(event):
                    self._note_deletion(pod, event)
            elif event.code == 0 or event.code >= 500:
                self._undecided[event.id] = event
        elif event.succeeded and (event.verb, event.resource) == ("create", "pods"):
            for pod in event.pods:
                self._created[pod.name].append((event.received, pod.uid))
        if _is_refusal(event):
            self._ownerless.append(event)

    def _pods_of(self, event: AuditEvent) -> tuple[PodId, ...]:
        if event.pods or not event.name:
            return event.pods
        # An eviction is answered with a mere Status, and a StatefulSet uses a name again.
        earlier = [(t, uid) for t, uid in self._created[event.name] if t < event.received]
        return (PodId(event.name, max(earlier)[1]),) if earlier else ()

    def _note_deletion(self, pod: PodId, event: AuditEvent) -> None:
        """Only the first counts. A kubelet, for one, deletes each pod again once it has stopped."""
        if pod.uid in self._deleted:
            return
        # Old servers leave some bodies out of the log, and such a body may ask for a dry run.
        if not event.by and not event.has_body and self._is_untouched(pod):
            return
        if earlier := self._last_undecided(pod):
            seen = self._seen_deleted().get(pod)
            if seen is not None and seen < self._time(event.received):
                event = earlier  # it did take effect, since the pod was going before this one came
        self._write_deletion(pod, event)

    def _is_untouched(self, pod: PodId) -> bool:
        with suppress(ApiError):
            metadata = self._api.get(path_of("Pod", self._namespace, pod.name))["metadata"]
            return metadata["uid"] == pod.uid and not metadata.get("deletionTimestamp")
        return False

    def _last_undecided(self, pod: PodId) -> AuditEvent | None:
        requests = [
            event
            for event in self._undecided.values()
            if event.verb == "deletecollection" or pod in self._pods_of(event)
        ]
        return max(requests, key=lambda event: event.received, default=None)

    def _write_deletion(self, pod: PodId, event: AuditEvent) -> None:
        self._deleted.add(pod.uid)
        self._recorder.writer.append(Deletion(self._time(event.received), pod.name, event.by))

    def _write_refusal(self, event: AuditEvent) -> bool:
        """False if its workload cannot be told yet."""
        if owner := event.owner or self._owner(event):
            refused = Refused(
                self._time(event.logged), owner, _VERBS[event.verb], gist(event.message)
            )
            self._recorder.writer.append(refused)
        return bool(owner)

    def _owner(self, event: AuditEvent) -> str:
        """The workload behind a request that does not name it."""
        if event.resource == "persistentvolumeclaims":
            stem = event.name.rpartition("-")[0]  # a claim is named TEMPLATE-SET-ORDINAL
            sets = (
                it.uid
                for it in self._newest_first(StatefulSet)
                if any(stem == f"{template}-{it.name}" for template in it.claims)
            )
            return next(sets, "")
        owners = (
            owner.uid
            for pod in self._newest_first(Pod)
            if pod.name == event.name
            for owner in pod.owners
            if owner.controller and owner.key == event.by
        )
        return next(owners, "")

    def _newest_first(self, kind: type[K]) -> Iterator[K]:
        for record in reversed(self._recorder.writer.snapshot().records):
            if isinstance(record, Seen) and isinstance(record.object, kind):
                yield record.object

    def _seen_deleted(self) -> dict[PodId, float]:
        """When the recorder first saw that each pod was deleted."""
        times: dict[PodId, float] = {}
        for record in self._recorder.writer.snapshot().records:
            if not (isinstance(record, Seen) and isinstance(pod := record.object, Pod)):
                continue
            if record.gone or pod.deleting:
                times.setdefault(PodId(pod.name, pod.uid), record.t)
        return times

    def _time(self, stamp: float) -> float:
        """From the cluster's clock to the history's.

        The cluster's is this machine's, which is exact, unless the server's answers rule that out.
        They may if it runs in a virtual machine.
        """
        offset = time.time() - self._recorder.now()
        records = reversed(self._recorder.writer.snapshot().records)
        clock = next((record for record in records if isinstance(record, Clock)), None)
        if clock and not clock.low <= offset <= clock.high:
            offset = (clock.low + clock.high) / 2
        return round(stamp - offset, 6)

    def _gap(self, reason: str) -> None:
        self._recorder.writer.append(Gap(self._recorder.now(), 0, reason))


def _is_refusal(event: AuditEvent) -> bool:
    if event.code < 400 or event.by in ("", "GarbageCollector") or event.verb not in _VERBS:
        return False
    if event.by == "CronJob" and event.code == 409:
        # It names a Job after its minute, so that a second try for that minute finds it there.
        return False
    if event.verb == "create":
        # With no body the server turned it away unread, and nothing says whose it was.
        return bool(event.owner or event.name)
    # A pod that is gone or has changed is no obstacle. The controller's cache was merely behind.
    return event.code not in (404, 409)
