"""When the API server was refusing a controller's pods, and how long the retries take."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from podtruth.history.objects import Namespace, Pod, selects
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.kinds import daemonset
from podtruth.kinds.daemonset import DaemonSet
from podtruth.kinds.resourcequota import ResourceQuota
from podtruth.kinds.statefulset import StatefulSet
from podtruth.known.causes.lacking import lacking, stretches
from podtruth.known.causes.wakes import following, wakes
from podtruth.truth.pods import owns

# A work queue doubles its pause after each failed sync.
FIRST_RETRY, LAST_RETRY = 0.005, 1000.0
# Events wait in a queue of their own, so one may be told this long after its refusal.
EVENT_DELAY = 30.0
# After this many Events about one object, only one is sent in each five minutes.
EVENT_BURST, EVENT_REFILL = 25, 300.0
# Its pods carry its name and a hash in a label, which holds 63 characters.
LONGEST_SET_NAME = 52

Reason = Literal["quota", "name too long", "other"]


class Refusal(NamedTuple):
    start: float
    end: float
    reason: Reason
    began: float  # since when the workload has lacked pods


def refusals(owner: Life[Any], replay: Replay) -> list[Refusal]:
    """Each stretch in which its syncs failed at a create, or waited for the next retry."""
    found: list[Refusal] = []
    standing = list(_standing(owner, replay))
    told = _told(owner, replay)
    for began, over in stretches(_creating(owner, replay)) if standing or told else ():
        evidence: list[tuple[float, float, Reason]] = []
        for a, b, reason in standing:
            if a < over and b > began:  # once it is lifted, the next sync succeeds
                woken = following(replay.remembered(wakes, owner), b)
                lifted = b if b >= over else min(woken, b + pause(owner, replay, began, b))
                evidence.append((a - replay.budget, lifted, reason))
        for t, reason in told:
            if began - replay.budget <= t <= over + EVENT_DELAY:
                silence = EVENT_REFILL if _events_dropped(owner, replay, began, t) else 0
                again = t + pause(owner, replay, began, t) + silence
                evidence.append((t - EVENT_DELAY, again, reason))
        for reason in dict.fromkeys(reason for _, _, reason in evidence):
            end = -FOREVER
            for a, b, _ in sorted(e for e in evidence if e[2] == reason):
                start = found.pop().start if a <= end else max(a, began)
                end = max(end, min(b, over))
                found.append(Refusal(start, end, reason, began))
    return found + [Refusal(a, b, "other", a) for a, b, _ in held_names(owner, replay)]


def held_names(owner: Life[Any], replay: Replay) -> Iterator[tuple[float, float, str]]:
    """Older StatefulSets create a finished pod again as soon as they have deleted it."""

    def held(spec: StatefulSet | None, pod: Pod | None) -> bool:
        return bool(spec and pod and pod.terminal and pod.deleting and spec.wants(pod.name))

    if isinstance(owner.first, StatefulSet) and replay.version < (1, 30, 3):
        for life in replay.dependents(owner, Pod):
            yield from (
                (a, b, life.name) for a, b in stretches(combine(held, owner.state, life.state))
            )


def pause(owner: Life[Any], replay: Replay, began: float, t: float) -> float:
    """The longest that the retry can take which is pending at `t`, and never under EVENT_DELAY."""
    return min(
        max(FIRST_RETRY * 2 ** min(failures(owner, replay, began, t), 20), EVENT_DELAY), LAST_RETRY
    )


def retry_pending(owner: Life[Any], replay: Replay, t: float) -> bool:
    """A retry's timer stays in the work queue, even after another sync has succeeded."""
    return any(
        r.start <= t <= r.end + pause(owner, replay, r.began, r.end)
        for r in replay.remembered(refusals, owner)
    )


def failures(owner: Life[Any], replay: Replay, began: float, t: float) -> float:
    """The most syncs that can have failed in a row by `t`: one a wake, and the retries between."""
    if began <= replay.start:
        return 100

    def retries(until: float) -> float:
        return math.log2(max(until - began, FIRST_RETRY) / FIRST_RETRY) + 1

    most, woken = 0.0, replay.remembered(wakes, owner)
    for moment in woken[bisect_left(woken, began) : bisect_right(woken, t)][:100]:
        most = max(most, retries(moment)) + 1
    told = sum(began <= moment <= t + EVENT_DELAY for moment, _ in _told(owner, replay))
    if told and not _events_dropped(owner, replay, began, t):
        most = min(most, told + 2)
    return max(most, retries(t))


def _events_dropped(owner: Life[Any], replay: Replay, began: float, t: float) -> bool:
    if not replay.saw_creation(owner):
        return True
    steps = sum((pod.born < t) + (pod.deleted < t) for pod in replay.dependents(owner, Pod))
    told = sum(moment <= t + EVENT_DELAY for moment, _ in _told(owner, replay))
    return steps + told >= EVENT_BURST - 5  # it sends a few of other sorts


def _creating(owner: Life[Any], replay: Replay) -> Steps[bool]:
    missing = replay.remembered(lacking, owner)
    if not isinstance(owner.first, DaemonSet):
        return missing.map(bool)
    truths = replay.remembered(daemonset.truth, owner)
    return combine(
        lambda n, spec, wanted, updated: bool(
            n or (spec and spec.max_surge and updated.low < wanted.low)
        ),
        missing,
        owner.state,
        truths["desiredNumberScheduled"].steps,
        truths["updatedNumberScheduled"].steps,
    )


def _told(owner: Life[Any], replay: Replay) -> list[tuple[float, Reason]]:
    def reason(message: str) -> Reason:
        if _overlong(owner):
            return "name too long"
        return "quota" if "quota" in message or not message else "other"

    return [
        (t, reason(event.message))
        for t, event in replay.events_about(owner)
        if event.reason == "FailedCreate"
    ]


def _overlong(owner: Life[Any]) -> bool:
    return isinstance(owner.first, StatefulSet) and len(owner.name) > LONGEST_SET_NAME


def _standing(owner: Life[Any], replay: Replay) -> Iterator[tuple[float, float, Reason]]:
    """What the objects themselves tell, whether or not an Event gets through."""
    for a, b in stretches(owner.state.map(lambda w: w and w.reported("ReplicaFailure"))):
        yield a, b, "other"
    for a, b in names_taken(owner, replay):
        yield a, b, "other"
    for home in replay.of_kind(Namespace):  # one that is being deleted takes no pod, and no Event
        if home.name == owner.first.namespace and home.deleted < FOREVER:
            yield home.deleted, FOREVER, "other"
    if _overlong(owner) and not replay.dependents(owner, Pod):
        yield owner.born, owner.gone, "name too long"
        return
    for quota in replay.of_kind(ResourceQuota):
        if quota.first.namespace == owner.first.namespace and not quota.first.scoped:
            for a, b in stretches(quota.state.map(_is_full)):
                yield a, b, "quota"


def _is_full(quota: ResourceQuota | None) -> bool:
    limit = quota.enforced.get("pods", "") if quota else ""
    return bool(quota and limit.isdecimal() and quota.reported("used.pods") >= int(limit))


def names_taken(owner: Life[Any], replay: Replay) -> Iterator[tuple[float, float]]:
    """While a StatefulSet wants the name of a pod that it cannot adopt. No Event tells of that."""

    def in_the_way(spec: StatefulSet | None, pod: Pod | None) -> bool:
        if not (spec and pod and spec.wants(pod.name)):
            return False
        adoptable = not (pod.controller or pod.deleting) and selects(spec.selector, pod.labels)
        return not (adoptable or owns(spec, pod))

    if isinstance(owner.first, StatefulSet):
        for life in replay.pods_beside(owner):
            if owner.first.ordinal(life.name) is not None:
                yield from stretches(combine(in_the_way, owner.state, life.state))
