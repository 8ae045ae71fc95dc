from collections.abc import Iterator
from functools import partial
from operator import ne

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import holding
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import combine, following, stretches
from podtruth.model.counting import exactly
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget, scales


def excuses(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[Excuse]:
    def lacks_one(spec: PodDisruptionBudget | None, *each: object) -> bool:
        return bool(spec and not isinstance(spec.min_available, int) and None in each)

    healthy, lag = case.fields(owner)["currentHealthy"], case.lag(owner)
    for a, b in stretches(combine(lacks_one, owner.state, *scales(owner, case.replay))):
        for failed, resumed in stretches(owner.state.map(lambda budget: budget and budget.gave_up)):
            if failed < lag.due(b) and resumed > a:
                # What it keeps is its last count, which a sync from before `a` may have written.
                kept = healthy.reported.at(failed) or 0
                written = healthy.reported.last(partial(ne, kept), failed)
                until = min(b, following(healthy.reported.times, failed))
                yield from holding(healthy, exactly(kept), max(a, written), until)


BUG = Bug(
    title="A PodDisruptionBudget stops counting while a pod's owner has no scale",
    harm="No healthy pod of the budget can be evicted, so a node's drain is blocked.",
    cause="A budget that is measured against scales fails safe, and leaves its counters as they "
    "were.",
    function=Function("getExpectedScale", "pkg/controller/disruption/disruption.go"),
    status="by-design",
    url="https://kubernetes.io/docs/tasks/run-application/configure-pdb/"
    "#arbitrary-controllers-and-selectors",
    related=(issue(88535),),
    workaround="For the pods of a Job or a DaemonSet, give minAvailable as a number.",
    symptoms=wrong("PodDisruptionBudget", either="currentHealthy"),
    excuses=excuses,
)
