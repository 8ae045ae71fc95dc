"""Finding the custom kinds that own pods, and following each for as long as it is served.

Trouble with one of them blinds nothing else: its `served` record says that it is out of sight.
"""

import threading
import time
from collections.abc import Callable, Container
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from podtruth.history.objects import Custom, Object, Pod
from podtruth.history.records import Header, Record, Served
from podtruth.history.selectors import Json
from podtruth.history.steps import TICK
from podtruth.kube.client import Api, ApiError, Listing
from podtruth.kube.discovery import Discovered, discover
from podtruth.kube.resources import path_of
from podtruth.kube.watch import Watch
from podtruth.model.custom.keeping import keep, written
from podtruth.model.custom.kind import Kind
from podtruth.model.custom.lookup import NOT_SERVED, recorded_as
from podtruth.model.custom.slips import near, near_kind
from podtruth.model.custom.sources import SHIPPED, USER, Offer, offers
from podtruth.model.kinds import WITH_PODS
from podtruth.record.crd import described
from podtruth.record.punctuality import Punctuality
from podtruth.record.secrets import Secrets
from podtruth.record.source import Source, Via
from podtruth.versions import Version
from podtruth.waiting import wait_until

RETRY_SECONDS = 5.0
SOON_SECONDS = 0.5  # after a watch breaks, or another of its objects is met as an owner
CATCH_UP_SECONDS = 10.0
MAX_KINDS = 200
MAX_FIELD_NAMES = 100

Sight = Callable[[Via, Object, bool], None]


def _served_alike(api: Api, kind: Kind) -> str:
    """The kind that a definition with a slip in its name may mean. No pod need lead to that one."""
    groups = {g["name"]: g for g in (api.find("/apis", absent=(403, 404)) or {}).get("groups", ())}
    keys = []
    for group in {kind.group, near(kind.group, groups)}.intersection(groups):
        path = f"/apis/{groups[group]['preferredVersion']['groupVersion']}"
        listed = api.find(path, absent=(403, 404, 503)) or {}
        keys += [
            f"{e['kind']}.{group}" for e in listed.get("resources", ()) if "/" not in e["name"]
        ]
    return near_kind(kind.key, keys)


class Followed:
    """One custom kind."""

    def __init__(self, key: str, offer: Offer | None, customs: "Customs") -> None:
        self.offer, self._customs = offer, customs
        self.served = Served(t=0, kind=key, trouble="not looked for yet")
        self.kind = recorded_as(self.served, offer)
        self.found: Discovered | None = None
        self.due = 0.0
        # Of a kind that podtruth merely knows, it is no news that a cluster lacks it.
        self.expected = bool(offer and offer.source == USER)
        self.owns_pods = False
        self._watch: Watch | None = None
        self._lock, self._telling = threading.Lock(), threading.Lock()
        self._source = Source(key, self._extract, customs.sight, customs.punctuality())

    def look(self) -> None:
        """Begin to follow it, unless that is already so."""
        with self._lock:
            if self.served.trouble and not self._customs.stopped.is_set():
                self.stop()
                self.due = time.monotonic() + RETRY_SECONDS
                try:
                    trouble = self._start()
                except ApiError as error:
                    trouble = self._explain(error)
                except (KeyError, TypeError, ValueError):
                    trouble = "its API answers in a form that podtruth cannot read"
                if trouble:
                    self._tell(trouble=trouble)
            if self.owns_pods:
                self._tell(owns_pods=True)

    def wrote(self, raw: Json) -> None:
        if (
            self.found
            and raw["apiVersion"] == self.found.resource.api_version
            and not self.served.trouble
        ):
            self._customs.sight("write", self._extract("", raw), False)

    def drain(self, departed: Container[str]) -> None:
        if self.found and not self.served.trouble:
            since = self._customs.now()
            try:
                listing = self._customs.api.list(self.found.resource.path(self._customs.namespace))
            except ApiError as error:
                self._tell(since, trouble=self._explain(error))
                return
            if not wait_until(
                lambda: not self._source.behind(listing, departed),
                every=0.02,
                seconds=CATCH_UP_SECONDS,
            ):
                self._tell(self._heard, trouble="its watch fell behind")

    def stop(self) -> None:
        if self._watch:
            self._watch.stop()

    def _start(self) -> str:
        api, namespace = self._customs.api, self._customs.namespace
        found = self.found = discover(api, self.kind.group, self.kind.name)
        if not found:
            if self.expected and not self.served.t:
                self.served = replace(self.served, near=_served_alike(api, self.kind))
            return NOT_SERVED
        if not found.resource.namespaced:
            return "they belong to no namespace, so their pods may be in any"

        def counter(path: str) -> int:
            return int(api.get(path, limit="1")["metadata"]["resourceVersion"])

        pods, path = path_of("Pod", namespace), found.resource.path(namespace)
        if not counter(pods) <= counter(path) <= counter(pods):
            return "they are stored apart from the pods, so their writes cannot be put in order"
        served, kind = described(self.served.kind, found, self.offer)
        if self.served.kept and served.kept != self.served.kept:
            # Its earlier objects were kept by the earlier paths. Those that are gone mean nothing.
            gone = set(self.served.kept).difference(served.kept)
            served = replace(self.served, pruned=tuple(sorted({*served.pruned, *gone})))
        else:
            self.kind = kind
        self._heard, self._broke = self._customs.now(), False
        watch = Watch(
            api,
            path,
            on_list=partial(self._listed, served),
            on_change=self._changed,
            on_error=self._failed,
        )
        self._watch = watch.start()
        return ""

    def _listed(self, served: Served, listing: Listing) -> None:
        self._source.listed(listing, "list")
        self.expected = True
        facts = msgspec.structs.asdict(replace(served, trouble=""))
        self._tell(**{k: v for k, v in facts.items() if k not in ("t", "written", "owns_pods")})

    def _changed(self, raw: Json, gone: bool) -> None:
        self._heard = self._customs.now()
        self._source.changed(raw, gone)

    def _failed(self, error: ApiError) -> bool:
        """Its version may have changed, so it is looked for afresh."""
        self._tell(self._heard if error.timed_out else None, trouble=self._explain(error))
        self.due = time.monotonic() + (
            RETRY_SECONDS if error.status in (403, 405) else SOON_SECONDS
        )
        return False

    def _explain(self, error: ApiError) -> str:
        if error.status == 403 and self.found:
            resource = f"{self.found.resource.plural}.{self.kind.group}"
            return f"this account may not read them; grant list and watch on {resource}"
        return (
            NOT_SERVED if error.status == 404 else f"they could not be read (status {error.status})"
        )

    def _extract(self, _: str, raw: Json) -> Custom:
        self._customs.secrets.learn(raw)
        kept = keep(self.kind, raw)
        new = written(kept, raw).difference(self.served.written)
        room = max(0, MAX_FIELD_NAMES - len(self.served.written))
        if new := {*sorted(new)[:room], *new.intersection({*kept.status, *kept.words})}:
            self._tell(written=tuple(sorted({*self.served.written, *new})))
        return kept

    def _tell(self, t: float | None = None, **news: Any) -> None:
        with self._telling:
            before, self.served = self.served, replace(self.served, **news)
            if (
                self.expected
                and (before != self.served or not before.t)
                and (before.t or "trouble" in news)
            ):
                self.served = replace(self.served, t=max(t or self._customs.now(), before.t + TICK))
                self._customs.record(self.served)


class Customs:
    def __init__(
        self,
        api: Api,
        header: Header,
        secrets: Secrets,
        *,
        now: Callable[[], float],
        record: Callable[[Record], None],
        sight: Sight,
        on_stamp: Callable[[str], None],
    ) -> None:
        self.api, self.namespace, self.secrets = api, header.namespace, secrets
        self.now, self.record, self.sight = now, record, sight
        # Whatever the release, an operator's write is taken to be stamped only if its stamp is new.
        self.punctuality = partial(Punctuality, Version(1, 0), on_stamp)
        self.stopped, self._wake = threading.Event(), threading.Event()
        self.offers = offers(header.kinds)
        self.followed: dict[str, Followed] = {}
        self._thread = threading.Thread(target=self._run, name="custom kinds", daemon=True)
        for key, offer in self.offers.items():  # their pods need not lead to them
            if header.passive or offer.source != SHIPPED:
                self._entry(key)

    def start(self) -> None:
        self._look()
        self._thread.start()

    def notice(self, version: Object) -> None:
        """Follow the custom owner of a pod, or of anything that makes pods."""
        parent = version.parent
        if not (parent and "." in parent.group and len(self.followed) < MAX_KINDS):
            return
        if isinstance(version, Pod | Custom) or version.kind in WITH_PODS:
            entry = self._entry(parent.key)
            known = self.followed.get(version.kind)
            owns = entry.owns_pods or not known or known.owns_pods
            if (entry.expected, entry.owns_pods) != (True, owns):
                entry.expected, entry.owns_pods, entry.due = True, owns, 0
                self._wake.set()

    def follow(self, key: str) -> Followed:
        entry = self._entry(key)
        entry.look()
        return entry

    def drain(self, departed: Container[str]) -> None:
        self._look()
        for entry in list(self.followed.values()):
            entry.drain(departed)
            if entry.expected:
                entry.look()  # so that its last trouble is a lasting one

    def stop(self) -> None:
        self.stopped.set()
        self._wake.set()
        if self._thread.is_alive():
            self._thread.join(timeout=2)
        for entry in list(self.followed.values()):
            entry.stop()

    def _entry(self, key: str) -> Followed:
        entry = self.followed.get(key)
        return entry or self.followed.setdefault(key, Followed(key, self.offers.get(key), self))

    def _look(self) -> None:
        """One kind's objects may lead to another kind."""
        seen: set[str] = set()
        while fresh := set(self.followed) - seen:
            seen |= fresh
            for entry in map(self.followed.__getitem__, sorted(fresh)):
                if entry.due <= time.monotonic():
                    entry.look()

    def _run(self) -> None:
        while not self.stopped.is_set():
            self._wake.wait(SOON_SECONDS if self.followed else None)
            self._wake.clear()
            self._look()
