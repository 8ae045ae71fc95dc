"""Why a workload is not given the pod that it lacks."""

import re
from collections.abc import Iterator

from podtruth.history.objects import Cost, Custom, Pod, Workload, selects
from podtruth.history.replay import Life
from podtruth.kinds.resourcequota import ResourceQuota
from podtruth.rules.case import Case
from podtruth.truth.cost import thousandths
from podtruth.truth.fields import Quantity
from podtruth.truth.kind import Goal, Hold

_EXCEEDED = re.compile(r"exceeded quota: (\S+), requested: (\S+), used: (\S+), limited: ([^\s;]+)")
_REFUSALS = ("FailedCreate", "ReplicaSetCreateError")


def refusal(
    case: Case, owner: Life[Workload], goal: Goal, pods: list[Pod], t: float
) -> Hold | None:
    for maker, missing in _short(case, owner, goal, pods, t):
        said = _last_refusal(case, maker, t)
        own = [pod for pod in goal.updated if pod.controller == maker.uid] or goal.pods
        cost = next((pod.cost for pod in own if pod.cost), None)
        if said and "exceeded quota" not in said and "already exists" not in said:
            text = f"the API server refused to create a pod for {maker.name}: {said}"
            return Hold(
                "refused", text, "Mend what that message names. Its controller tries again."
            )
        if found := next(_quotas(case, maker, missing, cost, said, t), None):
            return found
    return None


def _short(
    case: Case, owner: Life[Workload], goal: Goal, pods: list[Pod], t: float
) -> Iterator[tuple[Life[Workload], int]]:
    """Each workload of the family that should be creating pods now, and how many it lacks."""
    active = sum(pod.active for pod in goal.pods)
    if isinstance(owner.first, Custom):
        if active < goal.wanted:
            yield owner, goal.wanted - active
        return
    for life in (*case.replay.dependents(owner, Workload), owner):
        spec, owes = life.state.at(t), case.kind(life).owes
        own = [pod for pod in pods if life is owner or pod.controller == life.uid]
        if spec and owes and (step := owes(life, own, case.replay, t)) and step.creates:
            wanted = goal.wanted if life is owner else spec.replicas
            if life is not owner or not case.kind(life).through or _last_refusal(case, life, t):
                yield life, max(1, wanted - sum(pod.active for pod in own))
    if getattr(owner.as_of(t), "reason", "") == "ReplicaSetCreateError":
        yield owner, 1


def _last_refusal(case: Case, maker: Life[Workload], t: float) -> str:
    """One from before its newest pod is over."""
    if failure := getattr(maker.as_of(t), "failure", ""):
        return str(failure)
    made = (life.first.created for life in case.replay.dependents(maker, Pod) if life.born <= t)
    newest = max(made, default=0)
    events = (e for at, e in case.replay.events_about(maker) if at <= t and e.reason in _REFUSALS)
    last = max(events, key=lambda e: (e.last or e.created, e.version), default=None)
    return last.message if last and (last.last or last.created) >= newest else ""


def _quotas(
    case: Case, maker: Life[Workload], missing: int, cost: Cost | None, said: str, t: float
) -> Iterator[Hold]:
    """By the quotas as they are now or, where they are not known, by what the refusal said."""
    told, home = _EXCEEDED.search(said), maker.first.namespace
    lives = (life for life in case.replay.of_kind(ResourceQuota) if life.first.namespace == home)
    quotas = [quota for life in lives if (quota := life.state.at(t))]
    for quota in quotas:
        asked = {"pods": 1000, "count/pods": 1000} | dict(cost.asked if cost else ())
        asked |= {name.removeprefix("requests."): amount for name, amount in asked.items()}
        if told and told[1] == quota.name:
            asked |= _amounts(told[2])
        elif not selects(quota.scopes, dict(cost.scopes if cost else ())):
            continue
        used, hard = (
            {k: thousandths(v) for k, v in d.items()} for d in (quota.used, quota.enforced)
        )
        yield from _lack(quota.name, missing, asked, used, hard)
    if told and "ResourceQuota" in case.unreadable:
        yield from _lack(told[1], missing, *map(_amounts, told.groups()[1:]))


def _amounts(text: str) -> dict[str, int]:
    pairs = re.findall(r"([^=,]+)=(\d+(?:\.\d+)?(?:[KMGTPE]i|[numkMGTPE])?)(?:,|$)", text)
    return {name: thousandths(quantity) for name, quantity in pairs}


def _lack(
    quota: str, missing: int, asked: dict[str, int], used: dict[str, int], hard: dict[str, int]
) -> Iterator[Hold]:
    for name in sorted(hard):
        if (each := asked.get(name, 0)) and (now := used.get(name, 0)) + each > hard[name]:
            needed = now + missing * each
            shown = [_shown(name, n) for n in (now, hard[name], needed - hard[name], needed)]
            yield Hold(
                "quota",
                f"the quota {quota} has no room for another pod: {name} is at {shown[0]} of "
                f"{shown[1]}, which is {shown[2]} short of what {missing} more "
                f"pod{'s need' if missing > 1 else ' needs'}",
                f"Raise {name} in the ResourceQuota {quota} to {shown[3]}, or free that much.",
            )


def _shown(name: str, amount: int) -> str:
    if amount % 1000:
        return f"{amount}m"
    sized = any(word in name for word in ("memory", "storage", "hugepages"))
    return Quantity().show(amount // 1000) if sized else str(amount // 1000)
