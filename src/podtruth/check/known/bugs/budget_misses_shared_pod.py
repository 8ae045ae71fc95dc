from collections import defaultdict
from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.causes.wakes import next_status
from podtruth.check.known.entry import Bug, Excuse, Function, pull, wrong
from podtruth.history.objects import selects
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, following
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget
from podtruth.model.obstacles.retries import wakes
from podtruth.model.pods import selected_pods


def _budgets_by_pod(replay: Replay) -> dict[str, list[Life[PodDisruptionBudget]]]:
    found = defaultdict(list)
    for budget in replay.of_kind(PodDisruptionBudget):
        for pod in selected_pods(budget, replay):
            found[pod.uid].append(budget)
    return found


def _may_have_been_woken(case: Case, budget: Life[PodDisruptionBudget], t: float) -> bool:
    """One of them always is. So if the others stay wrong as well, this bug is not the reason."""
    due = case.lag(budget).due(max(t, case.replay.start))
    if t <= case.replay.start or due > case.replay.end or not case.workload(budget.uid):
        return True
    if next_status(case, budget, t) <= due or budget.as_of(t).gave_up:
        return True
    errors = (field.error.during(t, due) for field in case.fields(budget).values())
    return all(None in error for error in errors)


def excuses(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[Excuse]:
    by_pod = case.replay.indexed(_budgets_by_pod)
    shared: set[float] = set()
    for life in case.pods(owner):
        others = [budget for budget in by_pod.get(life.uid, ()) if budget is not owner]
        for t in life.state.times[1:]:
            labels = life.as_of(t).labels
            rivals = (b for b in others if (it := b.state.at(t)) and selects(it.selector, labels))
            if any(_may_have_been_woken(case, rival, t) for rival in rivals):
                shared.add(t)
    sure = [t for t in case.replay.remembered(wakes, owner) if t not in shared]
    end = -FOREVER
    for t in sorted(shared):
        if t > max(end, owner.born) or end < t <= case.replay.start:
            yield from standstill(case, owner, t, end := following(sure, max(t, case.replay.start)))


BUG = Bug(
    title="A PodDisruptionBudget misses the changes of a pod that another one selects too",
    harm="One of the budgets keeps its old counts, so it can allow or refuse an eviction of "
    "its other pods wrongly.",
    cause="A pod's change wakes only the first of the budgets that select it.",
    function=Function("getPdbForPod", "pkg/controller/disruption/disruption.go"),
    status="reported",
    url=pull(143111),
    fixed=("1.38.0",),
    workaround="Select each pod by one PodDisruptionBudget only. A pod with two cannot be evicted.",
    symptoms=wrong(
        "PodDisruptionBudget",
        either="expectedPods currentHealthy desiredHealthy disruptionsAllowed",
    ),
    excuses=excuses,
)
