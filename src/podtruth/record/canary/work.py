"""Watching the whole cluster for any sign that one controller is at work."""

import time

from podtruth.history.records import COLLECTOR
from podtruth.history.selectors import Json
from podtruth.kube.client import Api, Listing
from podtruth.kube.resources import path_of
from podtruth.kube.watch import Watch


class Work:
    """A sign is a new status on an object of its kind, or any change to a dependent of one.

    Others make such changes too. That errs in the controller's favour.
    """

    def __init__(self, api: Api, controller: str) -> None:
        self._controller = controller
        self._statuses: dict[str, object] = {}
        self.last = time.monotonic()  # when there was a sign, or one may have been missed
        self._dependents = [
            Watch(
                api,
                path_of(kind),
                on_list=lambda _: None,
                on_change=self._dependent_changed,
                on_error=self._lost_sight,
            )
            for kind in ("Pod", "ReplicaSet", "ControllerRevision")
        ]
        self._own = None
        if controller != COLLECTOR:
            self._own = Watch(
                api,
                path_of(controller),
                on_list=self._listed,
                on_change=self._own_changed,
                on_error=self._lost_sight,
            )

    def start(self) -> None:
        for watch in self._dependents:
            watch.start(changes_only=True)
        if self._own:
            self._own.start()
        self.last = time.monotonic()

    def stop(self) -> None:
        for watch in filter(None, (*self._dependents, self._own)):
            watch.stop()

    def _listed(self, listing: Listing) -> None:
        self._statuses = {raw["metadata"]["uid"]: raw.get("status") for raw in listing.items}

    def _own_changed(self, raw: Json, _: bool) -> None:
        status = raw.get("status")
        if self._statuses.setdefault(raw["metadata"]["uid"], status) != status:
            self._statuses[raw["metadata"]["uid"]] = status
            self.last = time.monotonic()

    def _dependent_changed(self, raw: Json, _: bool) -> None:
        owners = (owner["kind"] for owner in raw["metadata"].get("ownerReferences") or ())
        if self._controller == COLLECTOR or self._controller in owners:
            self.last = time.monotonic()

    def _lost_sight(self, _: object) -> bool:
        self.last = time.monotonic()
        return True
