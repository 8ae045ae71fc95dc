"""A workload that differs from its spec, has nothing in its way, and takes no step.

This needs no scenario to say what it waits for: each kind knows the step that it owes.
"""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from operator import attrgetter

from podtruth.history.objects import Namespace, Object, Pod, Workload
from podtruth.history.replay import TICK, Life
from podtruth.history.steps import FOREVER
from podtruth.kinds.resourcequota import ResourceQuota, shortages
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding, about, outcome
from podtruth.truth.kind import OwedStep
from podtruth.truth.pods import deadline, descendants

# A controller is given this many times the allowed lag, as it is when a scenario waits for it.
LAGS = 3
# The field of a finding about a pod that a quota once refused, and now has room for.
RETRY = "retry"
# Past about so many Events, an object's controller tells only one in five minutes.
CHATTY = 20
UNTOLD_SECONDS = 1300.0  # those five minutes, and the longest pause before a retry
_REQUESTED = re.compile(r"exceeded quota: (\S+), requested: (\S+), used")
_REFUSALS = ("FailedCreate", "FailedDelete", "FailedUpdate", "ReplicaSetCreateError")


def stalls(case: Case) -> Iterator[Finding]:
    replay = case.replay
    if replay.header.format < 2:  # which does not tell a pause, or what a quota refused
        return
    homes = {life.name: life.deleted for life in replay.of_kind(Namespace)}
    for owner in case.workloads:
        if case.kind(owner).owes:
            end = min(replay.end, owner.deleted, homes.get(owner.first.namespace, FOREVER))
            yield from _of(case, owner, end)


def owes_a_step(case: Case, owner: Life[Workload]) -> bool:
    """Whether it, or a workload of its own, has a step due at the end of the history."""
    replay, t = case.replay, case.replay.end
    for life in (owner, *replay.dependents(owner, Workload)):
        if life.deleted > t and (owes := case.kind(life).owes):
            pods = [pod for one in descendants(life, replay) if (pod := one.state.at(t))]
            if (step := owes(life, pods, replay, t)) and step.due <= t:
                return True
    return False


def _of(case: Case, owner: Life[Workload], end: float) -> Iterator[Finding]:
    replay, owes = case.replay, case.kind(owner).owes
    assert owes
    family = [owner, *replay.dependents(owner, Workload)]
    uids, lives = {life.uid for life in family}, descendants(owner, replay)
    moments = {t for life in lives for t in life.state.times}
    moments.update(t for life in family for t in life.state.map(lambda w: w and w.generation).times)
    begin = max(owner.born, replay.start)
    edges = [begin, *sorted(t for t in moments if begin < t < end), end]
    unborn, alive = sorted(lives, key=attrgetter("born"), reverse=True), list[Life[Pod]]()

    def look(t: float) -> tuple[OwedStep | None, list[Pod]]:
        """Only ever later than the last time."""
        while unborn and unborn[-1].born <= t:
            alive.append(unborn.pop())
        alive[:] = [life for life in alive if life.gone > t]
        pods = [pod for life in alive if (pod := life.state.at(t)) and pod.controller in uids]
        return owes(owner, pods, replay, t), pods

    told = -FOREVER
    for index, (since, until) in enumerate(pairwise(edges)):
        if until - since <= LAGS * replay.budget or until <= told:
            continue
        step, pods = look(t := until - TICK / 2)
        if step is None:
            continue
        cleared, refused = (
            (-FOREVER, False) if step.regardless else _way(case, owner, step, since, t)
        )
        # A timer for minReadySeconds may be a round late, which the counts tell of.
        seconds = owner.as_of(t).min_ready
        timers = (deadline(pod, seconds, replay)[1] + seconds + 1 for pod in pods if pod.ready)
        start = max(since, step.due, cleared, *(m for m in timers if not step.regardless))
        if (until - start) - (LAGS - 1) * replay.budget <= case.budget(owner, start, until):
            continue
        told = until
        for later in () if refused else edges[index + 2 :]:  # a pod may change, and help nothing
            if (look(later - TICK / 2)[0] or OwedStep("")).text != step.text:
                break
            told = later
        yield about(
            owner,
            "progress",
            f"its controller did not {step.text}, although nothing was in its way, "
            f"{outcome(told - start, told < replay.end)}",
            field=RETRY if refused else None,
            start=start,
            seconds=told - start,
            recovered=told < replay.end,
            excess=told - start - (LAGS - 1) * replay.budget - case.budget(owner, start, told),
        )


def _way(
    case: Case, owner: Life[Workload], step: OwedStep, since: float, t: float
) -> tuple[float, bool]:
    """From when nothing refused the step, and whether a quota had."""
    replay = case.replay
    if not case.unreadable.isdisjoint(("Event", "ResourceQuota")):
        return FOREVER, False
    children = replay.dependents(owner, Object)
    told = [(at, e) for at, e in replay.events_about(owner) if e.reason in _REFUSALS and at <= t]
    made = max((c.born for c in children if replay.start < c.born <= t), default=-FOREVER)
    chatty = len(told) + sum(1 + (child.deleted < t) for child in children) >= CHATTY
    cleared, requested = -FOREVER, None
    if told and (chatty or made < told[-1][0] + 1):
        cleared, requested = told[-1][0], _REQUESTED.search(told[-1][1].message)
        if not requested or not step.creates:
            return FOREVER, False
    elif owner.as_of(t).reported("ReplicaFailure"):
        return FOREVER, False
    elif chatty and "ReplicaFailure" not in case.kind(owner).fields:
        cleared = since + UNTOLD_SECONDS
    for quota in replay.of_kind(ResourceQuota) if step.creates else ():
        if quota.first.namespace == owner.first.namespace:
            asked = requested[2] if requested and requested[1] == quota.name else "pods=1"
            cleared = max(cleared, quota.state.last(partial(_lacks_room, asked), t))
    return cleared, bool(requested)


def _lacks_room(asked: str, quota: ResourceQuota | None) -> bool:
    return bool(quota and shortages(quota, asked))
