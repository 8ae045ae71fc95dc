"""Building each controller's `Lag` from the history. This is the only place that grants time."""

from collections.abc import Iterable, Iterator
from typing import Any

from podtruth.check.deleters import Deleters
from podtruth.check.graces import disruptions, rate_limit
from podtruth.check.graces.measured import Measurements, late_reports
from podtruth.history.objects import Custom, Object, Workload
from podtruth.history.records import COLLECTOR
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER
from podtruth.model.custom.lookup import kind_of
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.lag import Cause, Grace, Lag
from podtruth.model.pods import descendants

ALWAYS = (-FOREVER, FOREVER)


class Lags:
    """Of every object in one history, each built once.

    With `measurements` they have the measured graces as well as the certain ones. `era` is the time
    in which the release that is being judged ran: it is charged for no other.
    """

    def __init__(
        self,
        replay: Replay,
        deleters: Deleters,
        era: tuple[float, float] = ALWAYS,
        measurements: Measurements | None = None,
    ) -> None:
        self._replay, self._deleters, self._era = replay, deleters, era
        self._measurements = measurements
        self._built: dict[tuple[str, str], Lag] = {}
        self._requested: dict[str, list[float]] = {}

    def with_measurements(self, measurements: Measurements) -> "Lags":
        return Lags(self._replay, self._deleters, self._era, measurements)

    def of(self, life: Life[Any]) -> Lag:
        """Of a workload's own controller. For any other object, of the controller manager."""
        if (key := (life.uid, "own")) not in self._built:
            real: Life[Any] = self._replay.lives[life.uid]  # and not as some cache holds it
            workload = isinstance(real.first, Workload)
            graces = self._of_workload(real) if workload else self._of_manager((), [])
            self._built[key] = self._lag(graces)
        return self._built[key]

    def with_timers(self, owner: Life[Workload]) -> Lag:
        """For what also waits for minReadySeconds, and so for a kubelet."""
        if not self._measurements:
            return self.of(owner)
        if (key := (owner.uid, "timers")) not in self._built:
            self._built[key] = self.of(owner).with_graces(*late_reports(owner, self._replay))
        return self._built[key]

    def of_collector(self, owner: Life[Object]) -> Lag:
        """Of the garbage collector, once this object is deleted."""
        if (key := (owner.uid, COLLECTOR)) not in self._built:
            pods = descendants(owner, self._replay)
            requests = sorted(pod.deleted for pod in pods if owner.deleted < pod.deleted < FOREVER)
            graces = [
                *rate_limit.graces(requests, len(requests)),
                *self._of_manager((COLLECTOR,), requests),
            ]
            self._built[key] = self._lag(graces)
        return self._built[key]

    def _lag(self, graces: Iterable[Grace]) -> Lag:
        began, ended = self._era
        return Lag.allowed_in(self._replay.header).with_graces(
            *graces,
            Grace(-FOREVER, began, Cause.OTHER_RELEASE),
            Grace(ended, FOREVER, Cause.OTHER_RELEASE),
        )

    def _of_workload(self, owner: Life[Workload]) -> Iterator[Grace]:
        replay = self._replay
        controller = kind_of(owner, replay).controller
        requests = self._requests(owner)
        yield from controller.graces(replay)
        yield from rate_limit.graces(requests, rate_limit.largest_sync(owner, replay, requests))
        yield from disruptions.faults(replay, owner)
        yield from disruptions.restarts(replay)
        if isinstance(owner.first, Custom):
            yield from disruptions.start_ups(replay)
        if self._measurements:
            controllers = (owner.first.kind, *controller.through)
            yield from self._measurements.graces(controllers, requests, owner.state.times)

    def _requests(self, owner: Life[Workload]) -> list[float]:
        """In a rollout, one ReplicaSet's creates wait behind the other's deletes."""
        if owner.uid not in self._requested:
            made = rate_limit.requests(owner, self._replay, self._deleters)
            above: Life[Any] | None = self._replay.lives.get(owner.first.controller or "")
            is_replica_set = isinstance(owner.first, ReplicaSet)
            if made and is_replica_set and above and isinstance(above.first, Deployment):
                made = self._requests(above)
            self._requested[owner.uid] = made
        return self._requested[owner.uid]

    def _of_manager(self, controllers: tuple[str, ...], requests: list[float]) -> Iterator[Grace]:
        yield from disruptions.faults(self._replay, None)
        yield from disruptions.restarts(self._replay)
        if self._measurements:
            yield from self._measurements.graces(controllers, requests, [])
