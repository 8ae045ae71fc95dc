from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import holding, standstill
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.objects import Pod, selects
from podtruth.history.replay import Life
from podtruth.history.steps import combine, stretches
from podtruth.model.counting import exactly
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget


def excuses(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[Excuse]:
    def fails(spec: PodDisruptionBudget | None, pod: Pod | None) -> bool:
        if not (spec and pod) or isinstance(spec.min_available, int):
            return False
        return pod.controller is None and selects(spec.selector, pod.labels)

    allowed = case.fields(owner)["disruptionsAllowed"]
    for life in case.pods(owner):
        for a, b in stretches(combine(fails, owner.state, life.state)):
            yield from holding(allowed, exactly(0), a, b)
            yield from standstill(case, owner, a, b)


BUG = Bug(
    title="One ownerless pod zeroes the counts of a PodDisruptionBudget",
    harm="No pod of the budget can be evicted, so a node's drain is blocked.",
    cause="A budget that is measured against scales fails safe at a pod that has no controller.",
    function=Function("getExpectedScale", "pkg/controller/disruption/disruption.go"),
    status="reported",
    url=issue(78427),
    fixed=("1.22.0",),
    workaround="Give minAvailable as a number, or keep ownerless pods out of the selector.",
    symptoms=(
        *wrong(
            "PodDisruptionBudget",
            either="expectedPods currentHealthy desiredHealthy",
            low="disruptionsAllowed observedGeneration",
        ),
        *wrong("PodDisruptionBudget", low="disruptionsAllowed", rules="invented"),
    ),
    excuses=excuses,
    circumstance="ownerless-pod-selected",
)
