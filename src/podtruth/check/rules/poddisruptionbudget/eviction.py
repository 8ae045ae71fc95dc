"""`eviction`: a healthy pod's eviction was allowed or refused against its budget's true counts.

The API server decides by the stored `disruptionsAllowed`. Where that is wrong, `stale` or
`invented` says so. So this rule finds a decision that neither the truth nor the status explains.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Pod, selects
from podtruth.history.records import Abort
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, TICK
from podtruth.model.counting import hull
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget


def check(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[Finding]:
    replay = case.replay
    asked = replay.asked("evict")
    if not asked and not any(budget.evicting for _, _, budget in owner.versions()):
        return
    for life in case.pods(owner):
        requests = [action.t for action in asked if action.subject.uid == life.uid]
        t = _evicted_at(case, owner, life, requests)
        if t < FOREVER and _spares(case, owner, life, t, t - TICK / 2) is False:
            text = f"{life.name} was evicted while no pod could be spared"
            yield about(owner, "eviction", text, field="allowed", pod=life.name, start=t)
        for t in requests:
            decided = case.lag(owner).due(t)
            # Any other answer than the budget's own ends a scenario with an error.
            refused = decided < min(life.deleted, replay.end) and not replay.records(Abort)
            if refused and _spares(case, owner, life, t, decided):
                text = f"the eviction of {life.name} was refused while a pod could be spared"
                yield about(owner, "eviction", text, field="refused", pod=life.name, start=t)


def _evicted_at(
    case: Case, owner: Life[PodDisruptionBudget], life: Life[Pod], requests: list[float]
) -> float:
    """The budget's own entry tells that, or a pod that is disrupted just after a request."""
    entered = owner.state.first(lambda budget: budget and life.name in budget.evicting, life.born)
    if life.born < entered < life.deleted:
        return entered
    lag = case.lag(owner).bare
    if life.last.disrupted and any(t < life.deleted < lag.due(t) for t in requests):
        return life.deleted
    return FOREVER


def _spares(
    case: Case, owner: Life[PodDisruptionBudget], life: Life[Pod], t: float, until: float
) -> bool | None:
    """Whether the budget could spare this pod. None unless that was beyond doubt all the while."""
    since = case.lag(owner).oldest_view(t)
    budgets, pods = owner.state.during(since, until), life.state.during(since, until)
    if since < case.replay.start:
        return None
    stored = set()
    for budget in budgets:
        if budget is None or budget.reported("observedGeneration") < budget.generation:
            return None
        if not all(p and p.ready and p.active and selects(budget.selector, p.labels) for p in pods):
            return None
        stored.add(budget.reported("disruptionsAllowed") > 0)
    true = hull(case.fields(owner)["disruptionsAllowed"].truth.steps.during(since, until))
    if stored == {True} and true.low > 0:
        return True
    return False if stored == {False} and true.high == 0 else None


RULE = Rule(
    check, Sort.STEP, "An eviction should be allowed if a pod can be spared.", PodDisruptionBudget
)
