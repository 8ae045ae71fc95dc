"""The controller looks for a changed pod's budget by its new labels alone."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.causes.wakes import next_wake
from podtruth.check.known.entry import Bug, Excuse, pull, wrong
from podtruth.history.objects import selects
from podtruth.history.replay import Life
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget


def excuses(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[Excuse]:
    for life in case.pods(owner):
        for t, _, pod in life.versions():
            selector, before = owner.as_of(t).selector, life.state.before(t)
            if before and selects(selector, before.labels) and not selects(selector, pod.labels):
                # If that pod's owner had no scale, what stands still is a status never filled in.
                blank = owner.as_of(t).gave_up
                for excuse in standstill(case, owner, t, next_wake(case, owner, t)):
                    if blank or excuse.direction != "low" or excuse.field == "disruptionsAllowed":
                        yield excuse


BUG = Bug(
    title="A PodDisruptionBudget goes on counting a pod that was relabelled out of it",
    status="reported",
    url=pull(143111),
    fixed=("1.38.0",),
    workaround="Change any annotation of the PodDisruptionBudget, which wakes the controller.",
    symptoms=wrong(
        "PodDisruptionBudget",
        either="expectedPods currentHealthy desiredHealthy disruptionsAllowed",
        low="observedGeneration",
    ),
    excuses=excuses,
    circumstance="pod-deselected",
)
