"""Why does a controller that owes a step not take it? This is the one answer.

`progress` is a step that is owed with no obstacle. `podtruth status` prints the obstacle, a
scenario waits it out, and the known bugs that begin with a refusal pick theirs from among them.

An obstacle has two parts. First the API server refuses the controller's write, until the cause is
`lifted`. But lifting it enqueues nothing: no controller watches quotas or webhooks. So the
controller goes on waiting for its next retry, which each refusal has put further off.

There are two sources. Some causes can be read from the objects, such as a quota that is full.
The others show only as refusals, and each of those vouches for the time until its retry. If that
retry brings no new refusal, the obstacle is over. So none lasts for good on old evidence.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from podtruth.history.objects import Cost, Namespace, Pod, Workload, selects
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, following, stretches
from podtruth.model.controller import RefusalSort
from podtruth.model.cost import thousandths
from podtruth.model.custom.lookup import kind_of
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.obstacles.refusals import (
    EVENT_REFILL,
    Charge,
    Refusal,
    events_rate_limited,
    news_delay,
    refusals,
)
from podtruth.model.obstacles.retries import retry_delay, wakes


class Obstacle(NamedTuple):
    start: float
    lifted: float  # the same as `end` where nothing shows whether the cause is still there
    end: float  # by when its controller has tried again
    sort: RefusalSort
    began: float  # since when its syncs may have been failing
    creates: bool = True  # it is a pod's create that is refused
    message: str = ""  # the API server's, if it is known from a refusal
    charge: Charge | None = None  # that a quota has no room for


def obstacles(owner: Life[Workload], replay: Replay) -> list[Obstacle]:
    """They may overlap. Call it through `replay.remembered`."""
    creating = kind_of(owner, replay).controller.creating
    heard = replay.remembered(refusals, owner)
    others = [refusal for refusal in heard if not (refusal.creates and creating)]
    found = [
        _after(refusal, owner, replay, others[0].t, FOREVER)._replace(creates=False)
        for refusal in others
    ]
    standing = list(_in_the_objects(owner, replay, heard)) if creating else []
    if not (creating and (standing or heard)):
        return found
    lag, woken = replay.lag(owner), replay.remembered(wakes, owner)
    for began, over in stretches(replay.remembered(creating, owner)):
        for a, b, sort, charge in standing:
            if a < over and b > began:
                start, lifted = max(lag.oldest_view(a), began), min(b, over)
                end = over
                if b < over:  # then the next sync succeeds, whatever brings it
                    end = min(over, following(woken, b), b + retry_delay(owner, replay, began, b))
                found.append(Obstacle(start, lifted, end, sort, began, charge=charge))
        for refusal in heard:
            if refusal.creates and lag.oldest_view(began) <= refusal.t <= over + news_delay(replay):
                found.append(_after(refusal, owner, replay, began, over, standing))
    return [obstacle for obstacle in found if obstacle.start <= obstacle.end]


def unheard_until(owner: Life[Workload], replay: Replay, since: float) -> float:
    """If its writes have been refused since some moment, by when must we have heard of that?"""
    if replay.header.audited or "ReplicaFailure" in kind_of(owner, replay).status.fields:
        return since
    if "Event" in replay.unreadable:
        return FOREVER
    if not events_rate_limited(owner, replay, since):
        return since
    refilled = since + EVENT_REFILL
    return refilled + retry_delay(owner, replay, since, refilled)


class _Standing(NamedTuple):
    start: float
    end: float
    sort: RefusalSort
    charge: Charge | None = None


def _after(
    refusal: Refusal,
    owner: Life[Workload],
    replay: Replay,
    began: float,
    over: float,
    standing: list[_Standing] | None = None,
) -> Obstacle:
    """The time that one refusal vouches for."""
    t, delay, lag = refusal.t, news_delay(replay), replay.lag(owner)
    end = t + max(retry_delay(owner, replay, began, t), delay)
    if events_rate_limited(owner, replay, t):
        end += EVENT_REFILL
    else:  # a later create that succeeds shows that it is over
        births = sorted(pod.born for pod in replay.dependents(owner, Pod))
        end = min(end, following(births, lag.due(t)))
    start, end = max(min(t - delay, lag.oldest_view(t)), began), min(end, over)
    beside = {one.sort for one in standing or () if one.start <= t and start <= one.end}
    sort = "name too long" if "name too long" in beside else refusal.sort
    # Where the objects show the cause, they also show when it is lifted.
    in_sight = sort in beside or (refusal.charge and "ResourceQuota" not in replay.unreadable)
    lifted = min(t, end) if in_sight and sort != "other" else end
    return Obstacle(start, lifted, end, sort, began, True, refusal.message, refusal.charge)


def _in_the_objects(owner: Life[Any], replay: Replay, heard: list[Refusal]) -> Iterator[_Standing]:
    """The causes that can be seen, whether or not we hear of a refusal."""
    for a, b, sort in kind_of(owner, replay).controller.cannot_create(owner, replay):
        yield _Standing(a, b, sort)
    if not replay.header.audited and "Event" in replay.unreadable:  # this is all that tells
        for a, b in stretches(owner.state.map(lambda w: w and w.reported("ReplicaFailure"))):
            yield _Standing(a, b, "other")
    for home in replay.beside(owner, Namespace):  # one that is being deleted takes no pod or Event
        if home.deleted < FOREVER:
            yield _Standing(home.deleted, FOREVER, "other")
    quotas = replay.beside(owner, ResourceQuota)
    pods = kind_of(owner, replay).status.pods(owner, replay) if quotas else []
    cost = max(pods, key=lambda pod: (pod.first.created, pod.born)).last.cost if pods else None
    asked = {charge.quota: charge.asked for refusal in heard if (charge := refusal.charge)}
    for life in quotas:
        for a, b, quota in life.versions():
            charge = _charge(quota, cost or Cost(), asked.get(quota.name))
            if charge and charge.lacking:
                yield _Standing(a, b, "quota", charge)


def _charge(quota: ResourceQuota, cost: Cost, refused: dict[str, int] | None) -> Charge | None:
    """The next pod is taken to cost what was last refused, or else what the newest pod does."""
    if not (refused or selects(quota.scopes, dict(cost.scopes))):
        return None
    asked = {"pods": 1000, "count/pods": 1000} | dict(cost.asked)
    asked |= {name.removeprefix("requests."): amount for name, amount in asked.items()}
    used, hard = ({k: thousandths(v) for k, v in d.items()} for d in (quota.used, quota.enforced))
    return Charge(quota.name, asked | (refused or {}), used, hard)
