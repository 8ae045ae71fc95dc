"""A pod's change wakes only the first of the budgets that select it."""

from collections.abc import Iterator

from podtruth.history.objects import selects
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, following
from podtruth.kinds.poddisruptionbudget import PodDisruptionBudget
from podtruth.known.causes.standstill import standstill
from podtruth.known.entry import Bug, Excuse, pull, wrong
from podtruth.obstacles.retries import wakes
from podtruth.rules.case import Case


def excuses(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[Excuse]:
    others = [
        life
        for life in case.replay.of_kind(PodDisruptionBudget)
        if life is not owner and life.first.namespace == owner.first.namespace
    ]
    shared: set[float] = set()
    for life in case.pods(owner) if others else ():
        for t in life.state.times[1:]:
            labels = life.as_of(t).labels
            budgets = (budget.state.at(t) for budget in others)
            if any(budget and selects(budget.selector, labels) for budget in budgets):
                shared.add(t)
    sure = [t for t in case.replay.remembered(wakes, owner) if t not in shared]
    end = -FOREVER
    for t in sorted(shared):
        if t > max(end, owner.born) or end < t <= case.replay.start:
            yield from standstill(case, owner, t, end := following(sure, max(t, case.replay.start)))


BUG = Bug(
    title="A PodDisruptionBudget misses the changes of a pod that another one selects too",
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
