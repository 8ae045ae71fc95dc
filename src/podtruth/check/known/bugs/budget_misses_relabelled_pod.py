from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.causes.wakes import next_wake
from podtruth.check.known.entry import Bug, Excuse, Function, pull, wrong
from podtruth.history.objects import Pod, selects
from podtruth.history.replay import Life
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget


def excuses(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[Excuse]:
    left = [(t, next_wake(case, owner, t), pod) for t, pod in _relabelled_out(case, owner)]
    for t, woken, _ in left:
        budget = owner.as_of(t)
        # Only the pods that have left since it last looked can be in its counts of pods.
        unseen = [pod for since, until, pod in left if since <= t < until]
        most = {"currentHealthy": sum(pod.ready and not pod.deleting for pod in unseen)}
        if isinstance(budget.min_available, int):
            most |= {"expectedPods": len(unseen), "disruptionsAllowed": most["currentHealthy"]}
        for excuse in standstill(case, owner, t, woken):
            if budget.gave_up:  # that pod's owner had no scale, so its status was never filled in
                yield excuse
            elif excuse.direction != "low" or excuse.field == "disruptionsAllowed":
                yield excuse._replace(
                    amount=min(excuse.amount, most.get(excuse.field or "", excuse.amount))
                )


def _relabelled_out(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[tuple[float, Pod]]:
    """When a pod left, and what it was until then."""
    for life in case.pods(owner):
        for t, _, pod in life.versions():
            selector, before = owner.as_of(t).selector, life.state.before(t)
            if before and selects(selector, before.labels) and not selects(selector, pod.labels):
                yield t, before


BUG = Bug(
    title="A PodDisruptionBudget goes on counting a pod that was relabelled out of it",
    harm="The budget counts a healthy pod that it no longer has, so it can allow an eviction "
    "that it should refuse.",
    cause="The controller looks for a changed pod's budget by its new labels alone.",
    function=Function("updatePod", "pkg/controller/disruption/disruption.go"),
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
