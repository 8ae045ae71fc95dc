"""Watches and polling of one namespace, written to one history as they happen."""

import threading
import time
from functools import partial
from typing import TypeVar

from podtruth.features import enabled
from podtruth.history.file import HistoryWriter
from podtruth.history.objects import Object
from podtruth.history.records import Clock, End, Gap, Sample, Seen, Stall, Synced, Unwatched
from podtruth.history.selectors import Json, dig
from podtruth.history.steps import FOREVER
from podtruth.kube.client import Api, ApiError, Listing
from podtruth.kube.resources import path_of
from podtruth.kube.watch import Watch
from podtruth.model.kinds import RECORDED
from podtruth.model.kinds.resourceclaim import CLAIM_KINDS, GATE
from podtruth.record.customs import Customs
from podtruth.record.extract import Extractor
from podtruth.record.punctuality import Punctuality
from podtruth.record.secrets import Secrets
from podtruth.record.skew import ClockEstimator
from podtruth.record.source import Source, Via
from podtruth.text import plural
from podtruth.versions import Version
from podtruth.waiting import wait_until

K = TypeVar("K", bound=Object)

DRAIN_SECONDS = 10.0
FALLBACK_POLL_SECONDS = 0.5
# A kind in which no witness has seen a change is polled only this often, to check on its watch.
IDLE_POLL_SECONDS = 1.0
DEPARTED_SECONDS = 120.0
LATE_SECONDS = 0.3
# The canary may share the namespace, and is no part of the scenario.
CANARY_LABEL = "podtruth.dev/canary"
# The others are watched only on some clusters.
RECORDED_KINDS = tuple(kind for kind in RECORDED if kind not in ("Namespace", *CLAIM_KINDS))
_QUERIES = {kind: {"labelSelector": f"!{CANARY_LABEL}"} for kind in RECORDED_KINDS} | {
    "Event": {"fieldSelector": "type=Warning"},
    **{kind: {} for kind in CLAIM_KINDS},
}
_OPENSHIFT = "/apis/security.openshift.io/v1"
_OPENSHIFT_SCHEDULER = "/apis/config.openshift.io/v1/schedulers/cluster"


class Recorder:
    def __init__(
        self, api: Api, writer: HistoryWriter, secrets: Secrets, *, verbatim: bool = False
    ) -> None:
        self.writer, self.secrets = writer, secrets
        self.origin = time.monotonic()
        self.unreadable: dict[str, str] = {}
        self.changed = threading.Event()
        self._api, self._header = api, writer.history.header
        self._extract = Extractor(secrets)
        self._extract.verbatim = verbatim
        self._lock = threading.Lock()
        self._current: dict[str, Object] = {}
        self._departed: dict[str, float] = {}  # a slower witness may still report these alive
        self._watches: list[Watch] = []
        self._watched: dict[str, Source] = {}
        self._polled: dict[str, Source] = {}
        self._idle_since: dict[str, float] = {}  # a kind's last poll, if nothing has come since
        self._last_heard: dict[str, float] = {}
        self._broken: set[str] = set()
        self._failing: dict[str, tuple[float, str]] = {}
        self._list_versions: list[int] = []
        self._stopped = threading.Event()
        self._poller = threading.Thread(target=self._poll_until_stopped, name="poll", daemon=True)
        self._stalled = Stall(0, 0)
        self._clock = ClockEstimator(
            self.origin, lambda low, high: writer.append(Clock(self.now(), low, high))
        )
        api.on_date = self._clock.observe
        self.customs = Customs(
            api,
            self._header,
            secrets,
            now=self.now,
            record=writer.append,
            sight=self._sight,
            on_stamp=self._stamped,
        )

    def now(self) -> float:
        return round(time.monotonic() - self.origin, 6)

    def local_time(self, timestamp: str) -> float | None:
        """The last moment, on our clock, at which the cluster's gave this whole second."""
        return self._clock.latest(timestamp)

    def start(self) -> None:
        cluster = self._header.cluster
        if enabled(GATE, cluster.controllers, cluster.feature_gates):
            for kind in CLAIM_KINDS:  # before the quotas, whose records say whether this worked
                self._watch(kind, needed=False)
            self._extract.sees_claims = self._watched.keys() >= set(CLAIM_KINDS)
        for kind in RECORDED_KINDS:
            if self._header.passive or not RECORDED[kind].resource.optional:
                self._watch(kind)
        optional = partial(self._api.find, absent=(403, 404))
        if self._header.cluster.provider == "existing" and optional(_OPENSHIFT):
            default = dig(optional(_OPENSHIFT_SCHEDULER), "spec", "defaultNodeSelector")
            self._extract.node_selector = default or ""
            self._watch("Namespace")
        elif self._header.passive:  # its deletion explains a known bug, and nothing else needs it
            self._watch("Namespace", needed=False)
        # Lists made one after another have rising versions only if one etcd counts them all.
        versions = [*self._list_versions, int(self._list("Pod").version)]
        self.writer.append(Synced(self.now(), ordered=versions == sorted(versions)))
        self.customs.start()
        self.poll("Pod")
        self._poller.start()

    @property
    def trouble(self) -> str | None:
        """Why some kind is out of sight just now, if one is."""
        now = self.now()
        lost = [
            (kind, why) for kind, (since, why) in dict(self._failing).items() if now - since > 1
        ]
        return next(
            (f"{plural(kind)} cannot be read: {why}" for kind, why in lost if kind != "Event"), None
        )

    @property
    def interrupted(self) -> bool:
        """Whether a watch that broke has yet to deliver again."""
        return bool(self._broken - {"Event"})

    def include(self, *kinds: str) -> None:
        """Begin to watch optional kinds, before the first of their objects is made."""
        for kind in kinds:
            if RECORDED[kind].resource.optional and kind not in (
                *self._watched,
                *self._polled,
                *self.unreadable,
                *CLAIM_KINDS,
            ):
                self._watch(kind)

    def poll(self, *kinds: str) -> None:
        """Add kinds to the polling, if polling is on."""
        for kind in kinds:
            if self._header.poll and kind in RECORDED and kind not in self.unreadable:
                self._polled.setdefault(kind, self._source(kind))

    def wrote(self, kind: str, raw: Json) -> None:
        """Take the answer to a write as a sighting, so that the writer reads its own writes."""
        if kind in RECORDED_KINDS:
            self._sight("write", self._extract(kind, raw), False)
        elif entry := self.customs.followed.get(kind):
            entry.wrote(raw)

    def current(self, kind: type[K]) -> list[K]:
        with self._lock:
            return [version for version in self._current.values() if isinstance(version, kind)]

    def drain(self) -> float:
        """Get everything up to now into the history, or else record a gap; return that time."""
        moment = self.now()
        try:
            listings = {kind: self._list(kind) for kind in list(self._watched) if kind != "Event"}
            if not wait_until(
                lambda: not self._behind(listings), every=0.02, seconds=DRAIN_SECONDS
            ):
                for kind in self._behind(listings):
                    self._gap(self._last_heard[kind], f"the watch of {plural(kind)} fell behind")
        except ApiError as error:
            self._gap(max(self._last_heard.values(), default=0), f"the last lists failed: {error}")
        self.customs.drain(self._departed)
        return moment

    def stop(self, end: float | None = None) -> None:
        self._stopped.set()
        if end is not None:
            self.writer.append(End(end))
        self.writer.close()
        self.customs.stop()
        for watch in self._watches:
            watch.stop()
        if self._poller.is_alive():
            self._poller.join(timeout=2)

    def _behind(self, listings: dict[str, Listing]) -> list[str]:
        watched = dict(self._watched)
        return [
            kind
            for kind, listing in listings.items()
            if kind in watched and watched[kind].behind(listing, self._departed)
        ]

    def _source(self, kind: str) -> Source:
        punctuality = Punctuality(Version.parse(self._header.cluster.version), self._stamped)
        return Source(kind, self._extract, self._sight, punctuality)

    def _list(self, kind: str, **query: str) -> Listing:
        path = path_of(kind, self._header.namespace)
        return self._api.list(path, **self._query(kind), **query)

    def _query(self, kind: str) -> dict[str, str]:
        own = self._header.namespace
        return _QUERIES.get(kind, {"fieldSelector": f"metadata.name={own}"} if own else {})

    def _gap(self, since: float, reason: str) -> None:
        self.writer.append(Gap(self.now(), since, reason))

    def _stall(self, since: float) -> None:
        t, last = self.now(), self._stalled
        told = since >= last.since and t - last.t < LATE_SECONDS  # a backlog comes all at once
        if t - since > LATE_SECONDS and not told:
            self._stalled = Stall(t, round(since, 6))
            self.writer.append(self._stalled)

    def _stamped(self, timestamp: str) -> None:
        if (written := self.local_time(timestamp)) is not None:
            self._stall(max(written, 0))

    def _resumed(self, kind: str) -> None:
        """Nothing was lost while a watch was broken, but nobody knows when any of it happened."""
        if kind in self._broken and kind != "Event":
            self._stall(self._last_heard[kind])
        self._broken.discard(kind)
        self._failing.pop(kind, None)

    def _sight(self, via: Via, version: Object, gone: bool) -> None:
        t = self.now()
        self._idle_since.pop(version.kind, None)
        if via == "watch":
            self._last_heard[version.kind] = t
        self.writer.append(Seen(t, via, version, gone))
        with self._lock:
            known = self._current.get(version.uid)
            if gone:
                self._departed.setdefault(version.uid, t)
                while t - next(iter(self._departed.values())) > DEPARTED_SECONDS:
                    del self._departed[next(iter(self._departed))]
                self._current.pop(version.uid, None)
            elif version.uid not in self._departed and (
                known is None or known.version < version.version
            ):
                self._current[version.uid] = version
        self.customs.notice(version)
        self.changed.set()

    def _watch(self, kind: str, *, needed: bool = True) -> None:
        source = self._watched[kind] = self._source(kind)
        watch = Watch(
            self._api,
            path_of(kind, self._header.namespace),
            on_list=partial(self._listed, kind, source),
            on_change=source.changed,
            on_error=partial(self._watch_failed, kind),
            on_open=partial(self._resumed, kind),
            **self._query(kind),
        )
        try:
            self._watches.append(watch.start())
        except ApiError as error:
            if error.status not in (403, 404) or kind == "Pod":
                raise
            del self._watched[kind]
            if not needed:
                return
            self.unreadable[kind] = str(error)
            # Authorisation comes first, so an API that is not there may well be forbidden too.
            api = path_of(kind).rpartition("/")[0]
            served = error.status == 403 and self._serves(api)
            self.writer.append(Unwatched(self.now(), kind, False, str(error), served))

    def _serves(self, api: str) -> bool:
        try:
            self._api.get(api)
        except ApiError as error:
            return error.status != 404
        return True

    def _listed(self, kind: str, source: Source, listing: Listing) -> None:
        since = self._last_heard.get(kind)
        # Earlier warnings are not about a scenario, but may explain what a watch finds.
        if since is not None or kind != "Event" or self._header.passive:
            source.listed(listing, "list")
        self._last_heard[kind] = self.now()
        self._broken.discard(kind)
        if kind == "Event":  # no rule needs every Event, and they often have an etcd of their own
            return
        if since is None:
            self._list_versions.append(int(listing.version))
        else:
            self._gap(since, f"the watch of {plural(kind)} expired, and they were listed again")

    def _watch_failed(self, kind: str, error: ApiError) -> bool:
        self._failing.setdefault(kind, (self.now(), str(error)))
        if error.status not in (403, 405):
            if error.status != 410 and not error.timed_out and kind not in self._broken:
                self._last_heard[kind] = self.now()  # a stream that is cut had delivered all before
            self._broken.add(kind)
            return True
        if kind == "Namespace" and self._extract.node_selector is None:
            del self._watched[kind], self._failing[kind]
            return False
        if RECORDED[kind].resource.optional:  # polling it would cost the other kinds their verdict
            del self._watched[kind], self._failing[kind]
            self._polled.pop(kind, None)
            self.unreadable[kind] = str(error)
            self.writer.append(Unwatched(self.now(), kind, polled=False, reason=str(error)))
            return False
        self._polled.setdefault(kind, self._watched.pop(kind))
        self.writer.append(Unwatched(self.now(), kind, polled=True, reason=str(error)))
        return False

    def _poll_until_stopped(self) -> None:
        interval = self._header.poll or FALLBACK_POLL_SECONDS
        due = time.monotonic()
        while not self._stopped.wait(max(0, due - time.monotonic())):
            due = time.monotonic() + interval
            self._sample(list(self._polled.items()))

    def _sample(self, sources: list[tuple[str, Source]]) -> None:
        whole = bool(sources)
        for kind, source in sources:
            idle = self.now() - self._idle_since.get(kind, -FOREVER) < IDLE_POLL_SECONDS
            if idle and kind in self._watched and kind not in self._failing:
                continue
            self._idle_since[kind] = self.now()
            # From the API server's cache: reading etcd ten times a second a scenario would load
            # the control plane enough to disturb what is measured.
            try:
                source.listed(self._list(kind, resourceVersion="0"), "poll")
            except ApiError as error:  # the missing sample is the record of it
                self._failing.setdefault(kind, (self.now(), str(error)))
                whole = whole and kind == "Event"
            else:
                self._failing.pop(kind, None)
        if whole:
            self.writer.append(Sample(self.now()))
