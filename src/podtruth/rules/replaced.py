"""`replaced`: after a fault or an upgrade, a pod that was at rest was deleted, for no reason."""

from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

from podtruth.history.objects import Custom, Pod, Workload
from podtruth.history.records import Action, Fault
from podtruth.history.replay import TICK, Life
from podtruth.rules.budget.rollout import Rollout
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding, Rule, about
from podtruth.truth.pods import descendants, surely_available


def check(case: Case) -> Iterator[Finding]:
    replay = case.replay
    troubles = sorted(replay.records(Fault), key=attrgetter("since"))
    handled = {action.subject.uid for action in replay.records(Action)}
    for owner in case.workloads if troubles else ():
        above = case.workload(owner.last.controller or "")
        if not case.kind(owner).makes_pods or (above and not isinstance(above.first, Custom)):
            continue
        custom = isinstance(owner.first, Custom)
        # An outside process may delete a built-in workload's pods, unless it is its operator.
        by_others = case.deleted_by_us if custom or above else case.deleted_by_others
        for life in (pods := descendants(owner, replay)):
            t, pod = life.deleted, life.state.before(life.deleted)
            causes = [fault for fault in troubles if fault.since <= t]
            if not (causes and t < min(replay.end, owner.deleted) and pod and pod.ready):
                continue
            if life.uid in handled or by_others(life) or _ends(owner):
                continue
            if custom and _left_to_its_workload(case, owner, pod, t):
                continue
            if _rested(case, owner, pods, life):
                text = (
                    f"{life.name} was deleted after {causes[-1]}, though its spec had not changed"
                )
                yield about(owner, "replaced", text, pod=life.name, start=t)


def _ends(owner: Life[Workload]) -> bool:
    """A Job removes its pods when its outcome is settled."""
    return owner.first.kind == "Job" and any(map(owner.last.reported, _OUTCOMES))


_OUTCOMES = ("Failed", "FailureTarget", "Complete", "SuccessCriteriaMet")


def _left_to_its_workload(case: Case, owner: Life[Workload], pod: Pod, t: float) -> bool:
    """A built-in workload between them answers for it, unless the operator changed that one."""
    life = case.workload(pod.controller or "")
    while life and life is not owner and life.last.controller not in (None, owner.uid):
        life = case.workload(life.last.controller or "")
    if not life or life is owner:
        return False
    since = owner.spec_since(t)
    return life.deleted > t and life.spec_since(t) <= since + case.replay.budget


def _rested(case: Case, owner: Life[Workload], pods: list[Life[Pod]], victim: Life[Pod]) -> bool:
    """Whether it was one of a whole, healthy set since the last change, and none was in excess."""
    replay, t, owes = case.replay, victim.deleted, case.kind(owner).owes
    since = max(owner.spec_since(t), replay.start)
    moments = sorted({since, t, *(m for life in pods for m in life.state.times if since < m < t)})
    spec = owner.as_of(t)

    def present(moment: float) -> list[Pod]:
        found = (life.state.before(moment) for life in pods)
        return [pod for pod in found if pod and pod.controller and not pod.terminal]

    # However old a controller's view is, it holds no reason to replace a pod made for this spec.
    earlier = owner.state.during(since - replay.budget, since - TICK / 2)
    changes = len({version.generation for version in earlier if version})
    rest = (
        replay.header.budget
        if victim.born > since and changes <= 1 and _seen(case, owner, victim)
        else replay.budget
    )
    recent = (m for m in moments if m >= t - replay.budget)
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
    spec = owner.as_of(pod.born + case.replay.header.budget)
    return spec.reported("observedGeneration") == spec.generation


def _on_its_template(case: Case, owner: Life[Workload], pod: Pod, spec: Workload) -> bool:
    if owner.first.kind not in ("Deployment", "StatefulSet", "DaemonSet"):
        return True
    return Rollout(case, owner).template(pod) == spec.template


RULE = Rule(
    check,
    "A fault or an upgrade should replace no pod that is at rest.",
    needs_scenario=True,
    looks_back=True,
)
