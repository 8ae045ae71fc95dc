"""When a dump was taken, and whether all its files were taken then."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from podtruth.commands.status.dump.ownership import Ownership
from podtruth.errors import UsageError
from podtruth.history.objects import Custom, Object, Pod
from podtruth.history.selectors import Json, dig
from podtruth.model.keeping import epoch
from podtruth.model.kinds import WITH_PODS
from podtruth.text import one_line

# Tools that rewrite YAML may print a space for the T.
_STAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)")
# Times that had passed when the dump was taken. A deletionTimestamp may lie ahead.
_PAST = {
    *("creationTimestamp", "lastTransitionTime", "lastUpdateTime", "lastHeartbeatTime"),
    *("lastTimestamp", "lastObservedTime", "eventTime", "renewTime", "startTime", "startedAt"),
    *("finishedAt", "completionTime", "time"),
}
_USERS_OWN = ("annotations", "labels", "data")
# must-gather and `oc adm inspect` ask for a pod twice, some seconds apart, and keep both.
_GATHERED = re.compile(r"(.*)\bnamespaces/[^/]+/[^/]+/")


def latest_time(objects: Iterable[Json]) -> float:
    """The dump was taken then, or at any time after."""
    stamps: set[str] = set()
    pending: list[Any] = list(objects)
    while pending:
        value = pending.pop()
        for key, item in value.items() if type(value) is dict else enumerate(value):
            if type(item) is str:
                if key in _PAST:
                    stamps.add(item)
            elif (type(item) is dict or type(item) is list) and key not in _USERS_OWN:
                pending.append(item)
    latest = 0.0
    for stamp in filter(_STAMP.fullmatch, stamps):
        with suppress(ValueError):
            latest = max(latest, epoch(stamp) or 0)
    return latest


def pods_aged_by_status(
    ownership: Ownership, raws: Iterable[Json], moment: float
) -> dict[str, Pod]:
    """The pods that a status counts as available, though `moment` is too early for that.

    A pod turns available, after minReadySeconds, with no timestamp to show for it. So in a quiet
    namespace the last timestamp is that of a pod turning Ready, however much later the dump is.
    Such pods are given as Ready for long enough. The dump's time stays as it is, or one false
    status would make every starting pod of other workloads look late.

    managedFields say when a status was written. Then no later time can have made it true.
    """
    dated = {raw["metadata"]["uid"] for raw in raws if _dates_its_status(raw)}
    aged = {}
    for it in ownership.workloads:
        said = max(it.reported("availableReplicas"), it.reported("numberAvailable"))
        if not it.min_ready or said <= 0 or it.uid in dated:
            continue
        long_enough = moment - it.min_ready
        ready = [pod for pod in ownership.pods(it) if pod.ready and pod.active and pod.ready_since]
        for pod in sorted(ready, key=lambda pod: (pod.ready_since, pod.name))[:said]:
            if (pod.ready_since or 0) > long_enough:
                aged[pod.uid] = replace(pod, ready_since=long_enough)
    return aged


def _dates_its_status(raw: Json) -> bool:
    entries = raw["metadata"].get("managedFields")
    return isinstance(entries, list) and any(
        dig(entry, "subresource") == "status" and dig(entry, "time") for entry in entries
    )


class OneMoment:
    """Merging two moments gives a cluster that never was, with the pods of both.

    Only pods and workloads tell: a Node, a quota or an Event changes between any two commands.
    """

    def __init__(self) -> None:
        self._seen: dict[tuple[str, str, str], tuple[Object, str]] = {}

    def check(self, it: Object, place: str) -> None:
        if not (isinstance(it, Pod | Custom) or it.kind in (*WITH_PODS, "CronJob")):
            return
        other, where = self._seen.setdefault((it.kind, it.namespace, it.name), (it, place))
        if other is it or replace(other, version=it.version) == it:
            return
        here, there = _GATHERED.match(place), _GATHERED.match(where)
        if here and there and here[1] == there[1] and it.uid == other.uid:
            return
        earlier, later = (where, place) if other.version < it.version else (place, where)
        raise UsageError(
            f"These are two moments: {one_line(f'{it.kind} {it.namespace}/{it.name}')} changed "
            f"between {earlier} and {later}. Give one of them at a time."
        )
