"""Why a workload is not given the pod that it lacks."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.history.objects import ControllerRevision, Custom, Pod, Workload
from podtruth.history.replay import Life
from podtruth.model.controller import Goal, Hold
from podtruth.model.cost import thousandths
from podtruth.model.fields import Quantity
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.obstacles import Obstacle, obstacles
from podtruth.model.obstacles.refusals import Charge, Refusal


def refusal(
    case: Case, owner: Life[Workload], goal: Goal, pods: list[Pod], t: float
) -> Hold | None:
    if hold := _no_revision(case, owner, t):
        return hold
    for maker, missing in _short(case, owner, goal, pods, t):
        standing, spec = _standing(case, maker, t), maker.as_of(t)
        said = next((one.message for one in standing if one.message and not one.charge), "")
        # Events expire, and retries grow rare. But this condition stays until a create succeeds.
        if not standing and isinstance(spec, ReplicaSet) and "exceeded quota" not in spec.failure:
            said = spec.failure
        if said:
            text = f"the API server refused to create a pod for {maker.name}: {said}"
            advice = "Fix the error in that message. Its controller tries again."
            return Hold("refused", text, advice)
        if charge := next((one.charge for one in standing if one.charge), None):
            return _no_room(charge, missing)
    return None


def _no_revision(case: Case, owner: Life[Workload], t: float) -> Hold | None:
    """Before any pod of a new template, its controller needs a ReplicaSet or ControllerRevision."""
    spec, replay = owner.as_of(t), case.replay
    if getattr(spec, "reason", "") == "ReplicaSetCreateError":
        if full := _full_quota(case, owner, "count/replicasets.apps", "ReplicaSet", t):
            return full
        events = (e for _, e in replay.events_about(owner) if e.reason == "ReplicaSetCreateError")
        last = max(events, key=lambda event: event.last or event.created, default=None)
        message = last.message if last else ""
        return Hold(
            "quota" if Refusal(t, True, message).charge else "refused",
            "the API server refused to create its ReplicaSet" + (f": {message}" if message else ""),
            "Fix the error that its Progressing condition gives. Its controller tries again.",
        )
    if spec.kind in ("StatefulSet", "DaemonSet") and "ControllerRevision" not in replay.unreadable:
        revisions = replay.dependents(owner, ControllerRevision)
        if not any(life.first.template == spec.template for life in revisions):
            name = "count/controllerrevisions.apps"
            return _full_quota(case, owner, name, "ControllerRevision", t)
    return None


def _full_quota(case: Case, owner: Life[Workload], name: str, kind: str, t: float) -> Hold | None:
    for life in case.replay.beside(owner, ResourceQuota):
        if not ((quota := life.state.at(t)) and name in quota.enforced):
            continue
        used, hard = quota.used.get(name, "0"), quota.enforced[name]
        if thousandths(used) >= thousandths(hard):
            return Hold(
                "quota",
                f"the quota {quota.name} has no room for its new {kind}: {name} is at {used} of "
                f"{hard}",
                f"Raise {name} in the ResourceQuota {quota.name}, or delete old {kind}s.",
            )
    return None


def _standing(case: Case, maker: Life[Workload], t: float) -> list[Obstacle]:
    """What is refused now, the latest first. A name that is taken gives way by itself."""
    found = case.replay.remembered(obstacles, maker)
    return [o for o in reversed(found) if o.start <= t < o.lifted and o.sort != "name taken"]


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
        spec, owes = life.state.at(t), case.kind(life).controller.owes
        own = [pod for pod in pods if life is owner or pod.controller == life.uid]
        if spec and owes and (step := owes(life, own, case.replay, t)) and step.creates:
            wanted = goal.wanted if life is owner else spec.replicas
            if (
                life is not owner
                or not case.kind(life).controller.through
                or _standing(case, life, t)
            ):
                yield life, max(1, wanted - sum(pod.active for pod in own))


def _no_room(charge: Charge, missing: int) -> Hold:
    name = next(iter(charge.lacking), None) or min(charge.hard, default="pods")
    used, hard = charge.used.get(name, 0), charge.hard.get(name, 0)
    needed = used + missing * charge.asked.get(name, 0)
    shown = [_shown(name, n) for n in (used, hard, needed - hard, needed)]
    return Hold(
        "quota",
        f"the quota {charge.quota} has no room for another pod: {name} is at {shown[0]} of "
        f"{shown[1]}, which is {shown[2]} short of what {missing} more "
        f"pod{'s need' if missing > 1 else ' needs'}",
        f"Raise {name} in the ResourceQuota {charge.quota} to {shown[3]}, or free that much.",
    )


def _shown(name: str, amount: int) -> str:
    if amount % 1000:
        return f"{amount}m"
    sized = any(word in name for word in ("memory", "storage", "hugepages"))
    return Quantity().show(amount // 1000) if sized else str(amount // 1000)
