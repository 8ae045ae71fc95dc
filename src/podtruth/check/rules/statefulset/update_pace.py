"""`update-pace`: a StatefulSet's update moved on whenever a pod was Ready, and not available.

`budget` finds each such deletion, but only where it is known who deleted the pod. This rule needs
no word of that. Somebody may well delete the next pod by hand, to hurry an update along. But if pod
after pod goes in its turn, just as the one before it turns Ready, that is the controller.
"""

from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Pod, scaled
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet, outdated
from podtruth.model.pods import deadline, min_ready


def check(case: Case, owner: Life[StatefulSet]) -> Iterator[Finding]:
    if not any(min_ready(owner).values):
        return
    gone = (pod for pod in case.pods(owner) if case.replay.start < pod.deleted < owner.deleted)
    hasty = [pod for pod in sorted(gone, key=attrgetter("deleted")) if _hasty(case, owner, pod)]
    for earlier, pod in pairwise(hasty):
        spec = owner.as_of(pod.deleted)
        next_in_turn = spec.ordinal(earlier.name) == (spec.ordinal(pod.name) or 0) + 1
        if next_in_turn and owner.as_of(earlier.deleted).template == spec.template:
            text = (
                f"{earlier.name} and then {pod.name} were deleted for an update as soon as the pod "
                f"before was Ready, although minReadySeconds is {spec.min_ready}"
            )
            yield about(owner, "update-pace", text, pod=pod.name, start=pod.deleted)


def _hasty(case: Case, owner: Life[StatefulSet], victim: Life[Pod]) -> bool:
    """It went in its turn, when maxUnavailable was used up by updated pods that were only Ready."""
    replay, lag, t = case.replay, case.lag(owner), victim.deleted
    spec, pod = owner.as_of(t), victim.state.before(t)
    if not (pod and pod.ready and outdated(owner, pod, replay, t)):
        return False
    specs = [view for view in lag.views(owner.state, t) if view and view.template == spec.template]
    seconds = min(view.min_ready for view in specs)
    limit = max(max(1, scaled(view.max_unavailable, view.replicas, up=False)) for view in specs)
    turned_ready = []
    for life in case.pods(owner):
        other = life.state.before(t)
        if not (other and spec.wants(other.name)):
            continue
        if (spec.ordinal(other.name) or 0) > (spec.ordinal(pod.name) or 0):
            if outdated(owner, other, replay, t) and not other.deleting:
                return False
            if other.ready and other.active and deadline(other, seconds, replay)[0] > t:
                turned_ready.append(life.state.last(lambda p: not (p and p.ready), t))
    return (
        len(turned_ready) >= limit
        and not lag.is_late(max(turned_ready), t)
        and case.deleters.may_be_controller(victim)
    )


_PROMISE = "An update should wait minReadySeconds for each pod."
RULE = Rule(check, Sort.STEP, _PROMISE, about=StatefulSet)
