"""What one witness, a watch or the poller, knows of one kind."""

from collections.abc import Callable, Container
from typing import Any, Literal

import msgspec

from podtruth.history.objects import Object
from podtruth.history.selectors import Json
from podtruth.kube.client import Listing
from podtruth.record.punctuality import Punctuality

Via = Literal["list", "watch", "poll", "write"]


class Source:
    """Turns listings and watch events into sightings, leaving out what it has already told."""

    def __init__(
        self,
        kind: str,
        extract: Callable[[str, Json], Object],
        sight: Callable[[Via, Object, bool], None],
        punctuality: Punctuality,
    ) -> None:
        self._punctuality = punctuality
        self._kind, self._extract, self._sight = kind, extract, sight
        self._known: dict[str, Object] = {}

    def listed(self, listing: Listing, via: Via) -> None:
        missing = set(self._known)
        for raw in listing.items:
            missing.discard(uid := raw["metadata"]["uid"])
            known = self._known.get(uid)
            if known is None or known.version < int(raw["metadata"]["resourceVersion"]):
                self.changed(raw, False, via)
        for uid in missing:
            # A cached list can be older than the one before it, and then proves no deletion.
            if self._known[uid].version < int(listing.version):
                last = msgspec.structs.replace(self._known.pop(uid), version=int(listing.version))
                self._sight(via, last, True)
                self._punctuality.gone(uid)

    def changed(self, raw: dict[str, Any], gone: bool, via: Via = "watch") -> None:
        version = self._extract(self._kind, raw)
        self._sight(via, version, gone)
        if gone:
            self._known.pop(version.uid, None)
            self._punctuality.gone(version.uid)
            return
        if via == "watch" and self._kind != "Event":
            self._punctuality.changed(raw, self._known.get(version.uid), version)
        else:
            self._punctuality.listed(raw)
        self._known[version.uid] = version

    def behind(self, listing: Listing, departed: Container[str]) -> bool:
        """Whether a change from before this listing has yet to arrive."""
        known = dict(self._known)
        for raw in listing.items:
            uid, version = raw["metadata"]["uid"], int(raw["metadata"]["resourceVersion"])
            mine = known.pop(uid, None)
            if mine.version < version if mine else uid not in departed:
                return True
        return any(extra.version <= int(listing.version) for extra in known.values())
