from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, pull
from podtruth.history.replay import Life
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget

_COUNTERS = ("currentHealthy", "expectedPods", "disruptionsAllowed", "observedGeneration")


def excuses(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[Excuse]:
    counters = owner.state.map(lambda budget: budget and tuple(map(budget.reported, _COUNTERS)))
    return (Excuse(t, t) for t in counters.times[2:] if t < owner.gone)


BUG = Bug(
    title="A PodDisruptionBudget erases other controllers' conditions",
    harm="A controller that keeps a condition on a PodDisruptionBudget loses it.",
    cause="The controller builds its conditions from nothing whenever a counter changes.",
    function=Function("updatePdbStatus", "pkg/controller/disruption/disruption.go"),
    status="reported",
    url=pull(122056),
    fixed=("1.30.0", "1.29.4"),  # 1.29.4 is the first patch that we measured without it
    workaround="Keep your own state in an annotation.",
    symptoms=(Symptom("claim", "PodDisruptionBudget", "the foreign condition erased"),),
    excuses=excuses,
    circumstance="status-rewritten",
)
