"""`replaced`: after a fault or an upgrade, a pod that was at rest was deleted, for no reason."""

from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

from podtruth.check.case import Case
from podtruth.check.deleters import WHO_DELETED, Deleter
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.budget.rollout import Rollout
from podtruth.history.objects import Custom, Pod, Workload
from podtruth.history.records import Fault
from podtruth.history.replay import Life
from podtruth.history.steps import TICK
from podtruth.model.pods import descendants, surely_available


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding | Unjudged]:
    replay, above = case.replay, case.workload(owner.last.controller or "")
    troubles = sorted(replay.records(Fault), key=attrgetter("since"))
    # A Job removes its pods when its outcome is settled.
    if not (troubles and case.kind(owner).controller.makes_pods) or owner.last.ending:
        return
    if above and not isinstance(above.first, Custom):  # which answers for it
        return
    handled = {action.subject.uid for action in replay.asked()}
    custom = isinstance(owner.first, Custom)
    for life in (pods := descendants(owner, replay)):
        t, pod = life.deleted, life.state.before(life.deleted)
        causes = [fault for fault in troubles if fault.since <= t]
        if not (causes and t < min(replay.end, owner.deleted) and pod and pod.ready):
            continue
        # To an operator's pods, the outside process is their controller.
        operated, deleter = custom or above, case.deleters.of(life)
        if life.uid in handled or deleter is Deleter.EVICTION:
            continue
        if deleter is Deleter.OUTSIDER and not operated:
            continue
        if custom and _left_to_its_workload(case, owner, pod, t):
            continue
        if not _rested(case, owner, pods, life):
            continue
        if deleter is Deleter.UNKNOWN and not operated:
            yield Unjudged("replaced", owner, t, t, WHO_DELETED)
        else:
            text = f"{life.name} was deleted after {causes[-1]}, though its spec had not changed"
            yield about(owner, "replaced", text, pod=life.name, start=t)


def _left_to_its_workload(case: Case, owner: Life[Workload], pod: Pod, t: float) -> bool:
    """A built-in workload between them answers for it, unless the operator changed that one."""
    life = case.workload(pod.controller or "")
    while life and life is not owner and life.last.controller not in (None, owner.uid):
        life = case.workload(life.last.controller or "")
    if not life or life is owner:
        return False
    since = owner.spec_since(t)
    return life.deleted > t and life.spec_since(t) <= case.lag(owner).due(since)


def _rested(case: Case, owner: Life[Workload], pods: list[Life[Pod]], victim: Life[Pod]) -> bool:
    """Whether it was one of a whole, healthy set since the last change, and none was in excess."""
    replay, t, owes = case.replay, victim.deleted, case.kind(owner).controller.owes
    since = max(owner.spec_since(t), replay.start)
    moments = sorted({since, t, *(m for life in pods for m in life.state.times if since < m < t)})
    spec, lag = owner.as_of(t), case.lag(owner)

    def present(moment: float) -> list[Pod]:
        found = (life.state.before(moment) for life in pods)
        return [pod for pod in found if pod and pod.controller and not pod.terminal]

    # However old a controller's view is, it holds no reason to replace a pod made for this spec.
    earlier = lag.views(owner.state, since - TICK / 2)
    changes = len({version.generation for version in earlier if version})
    for_this_spec = victim.born > since and changes <= 1 and _seen(case, owner, victim)
    # Any other pod is at rest only if even the oldest view that the deletion may rest on shows
    # that.
    oldest = lag.oldest_view(t)
    rest = lag.bare.due(t) - t if for_this_spec else t - oldest
    recent = (m for m in moments if m >= oldest)
    most = max(sum(pod.active for pod in present(m)) for m in recent)
    for start, end in pairwise(moments):
        then = present(end)
        if (
            end - start >= (rest if not owes or start == since else 0)
            and victim.born <= start
            and most <= len(then)
            and len({pod.revision for pod in then}) == 1
            and all(surely_available(pod, spec.min_ready, replay, end) for pod in then)
            and not (owes and owes(owner, then, replay, end - TICK / 2))
            and _on_its_template(case, owner, then[0], spec)
        ):
            return True
    return False


def _seen(case: Case, owner: Life[Workload], pod: Life[Pod]) -> bool:
    spec = owner.as_of(case.lag(owner).bare.due(pod.born))
    return spec.reported("observedGeneration") == spec.generation


def _on_its_template(case: Case, owner: Life[Workload], pod: Pod, spec: Workload) -> bool:
    if not case.kind(owner).controller.has_revisions:
        return True
    return Rollout(case, owner).template(pod) == spec.template


RULE = Rule(check, Sort.STEP, "A fault or an upgrade should replace no pod that is at rest.")
