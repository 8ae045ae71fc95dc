from bisect import bisect_left
from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.causes.wakes import CACHE_SKEW, asleep_until
from podtruth.check.known.entry import Bug, Excuse, Function, source, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, Steps
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget, scales
from podtruth.model.obstacles.retries import wakes


def excuses(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[Excuse]:
    woken = case.replay.remembered(wakes, owner)
    pods = case.pods(owner)
    noticed = {*woken, *(t for life in pods for t in life.state.times)}
    births, deletions = sorted(p.born for p in pods), sorted(p.deleted for p in pods)
    for scale in scales(owner, case.replay):
        for t in set(scale.times[1:]) - noticed:
            # A budget whose minAvailable is a number reads no scale.
            if t <= max(owner.born, case.replay.start) or isinstance(
                owner.as_of(t).min_available, int
            ):
                continue
            # Controllers share their caches. So the pod that follows the scale wakes this one, and
            # it has the scale by then. Of those that come at once, only the last surely follows it.
            steps = births if _size(scale.at(t)) > _size(scale.before(t)) else deletions
            followed = max((s for s in steps if t < s <= t + CACHE_SKEW), default=FOREVER)
            end = min(asleep_until(case, owner, t), followed)
            informed = max(woken[: bisect_left(woken, t)], default=-FOREVER)
            yield from standstill(case, owner, t, end, Steps.constant(informed))


def _size(scale: tuple[str, int] | int | None) -> int:
    return scale[1] if isinstance(scale, tuple) else 0


BUG = Bug(
    title="A PodDisruptionBudget ignores a change of replicas until a pod changes",
    harm="An eviction is wrongly allowed: after a scale-up that has made no pod yet, the "
    "budget still goes by the old size, so a drain can take down a pod that it should "
    "protect.",
    cause="The controller reads the scale of each pod's workload, but watches only pods and "
    "budgets. So a change of replicas that creates or deletes no pod brings no sync.",
    function=Function("getExpectedScale", "pkg/controller/disruption/disruption.go"),
    status="unreported",
    related=(source("disruption/disruption.go"),),
    workaround="Change any annotation of the PodDisruptionBudget, which wakes the controller.",
    symptoms=wrong("PodDisruptionBudget", either="expectedPods desiredHealthy disruptionsAllowed"),
    excuses=excuses,
    circumstance="owner-scaled",
)
