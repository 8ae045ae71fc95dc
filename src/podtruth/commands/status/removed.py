"""The Jobs that had ended and been removed, as by their TTL, before the gate began.

A pipeline applies its release and then starts the gate, and a short Job can be gone by then. All
that is left of it is its controller's Events, which the API server keeps for an hour by default.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from podtruth.check.state import Assessment
from podtruth.commands.status.answer import Answer, Look, bare_answer
from podtruth.history.objects import ControllerRevision, Workload
from podtruth.history.selectors import Json, dig
from podtruth.kube.client import Api, ApiError
from podtruth.kube.resources import path_of
from podtruth.model.controller import Hold
from podtruth.model.keeping import epoch
from podtruth.model.kinds.job.record import Job

FAILURES = (
    *("BackoffLimitExceeded", "DeadlineExceeded", "PodFailurePolicy"),
    *("FailedIndexes", "MaxFailedIndexesExceeded"),
)
_SUCCESS = "Completed"
_SCHEDULED = re.compile(r".+-\d{8}")  # a CronJob names a run after its minute since 1970


class Ending(NamedTuple):
    uid: str
    namespace: str
    name: str
    reason: str
    time: float  # on the cluster's clock
    of_cron_job: bool


def read_endings(api: Api, namespace: str) -> list[Ending]:
    try:
        return endings(
            event
            for kind in ("Job", "CronJob")
            for event in api.list(
                path_of("Event", namespace), fieldSelector=f"involvedObject.kind={kind}"
            ).items
        )
    except ApiError as error:
        if error.status not in (403, 404):
            raise
        return []


def endings(events: Iterable[Json]) -> list[Ending]:
    """Of the last Job of each name, if it has ended."""
    last: dict[tuple[str, str], Ending] = {}
    runs: set[tuple[str, str]] = set()
    for event in sorted(events, key=lambda event: (_time(event), _version(event))):
        about, reason = event["involvedObject"], event.get("reason", "")
        namespace, name, uid = (about.get(key, "") for key in ("namespace", "name", "uid"))
        if about["kind"] == "CronJob":  # as in "Saw completed job: nightly-1, condition: Failed"
            named = re.findall(
                r"(?:job|forgot):? \"?([a-z0-9][a-z0-9.-]*)", event.get("message", "")
            )
            runs |= {(namespace, job) for job in named}
        elif about.get("apiVersion") != "batch/v1":
            continue
        elif reason in (_SUCCESS, *FAILURES):
            last[namespace, name] = Ending(uid, namespace, name, reason, _time(event), False)
        elif (before := last.get((namespace, name))) and before.uid != uid:
            del last[namespace, name]
    return [
        one._replace(of_cron_job=place in runs or bool(_SCHEDULED.fullmatch(one.name)))
        for place, one in last.items()
    ]


def _time(event: Json) -> float:
    return epoch(event.get("lastTimestamp") or dig(event, "metadata", "creationTimestamp")) or 0


def _version(event: Json) -> int:
    return int(event["metadata"]["resourceVersion"])


class RemovedJobs:
    def __init__(self, ended: list[Ending]) -> None:
        self._ended = ended

    def answers(self, look: Look) -> Iterator[Answer]:
        """Once a Job of its name has been seen, that one answers instead."""
        replay, choice = look.case.replay, look.choice
        seen = {(life.first.namespace, life.name) for life in replay.of_kind(Job)}
        self._ended = [one for one in self._ended if (one.namespace, one.name) not in seen]
        changed = _last_changes(look) if self._ended else {}
        for one in self._ended:
            if choice.selector or not choice.admits("Job", one.namespace, one.name):
                continue  # an Event does not give its object's labels
            named = any(t.admits("Job", one.namespace, one.name) for t in choice.named)
            current = not one.of_cron_job and one.time >= changed.get(one.namespace, 0)
            if named or current:
                yield bare_answer("Job", one.namespace, one.name, _assessment(one, named))


def _last_changes(look: Look) -> dict[str, float]:
    """In each namespace, when a workload or a revision of one was last created."""
    changed: dict[str, float] = {}
    for kind in (Workload, ControllerRevision):
        for life in look.case.replay.of_kind(kind):
            it = life.first
            if not (isinstance(it, Job) and it.parent):
                changed[it.namespace] = max(changed.get(it.namespace, 0), it.created)
    return changed


def _assessment(ending: Ending, named: bool) -> Assessment:
    if ending.reason == _SUCCESS:
        text = "an Event says that it succeeded, and it has been removed"
        return Assessment("complete", Hold("deleted", text, ""))
    text = f"an Event says that it failed ({ending.reason}), and it has been removed"
    if named:
        advice = f"Read why with: kubectl get events -n {ending.namespace}"
        return Assessment("stuck", Hold("failed", text, advice))
    advice = "Run it again. If it is no part of this release, name the workloads that are."
    return Assessment("unknown", Hold("deleted", text, advice))
