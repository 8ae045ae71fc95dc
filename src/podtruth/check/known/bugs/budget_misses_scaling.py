"""The controller reads the scale of each pod's workload, and watches no workload."""

from bisect import bisect_left
from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.causes.wakes import asleep_until
from podtruth.check.known.entry import Bug, Excuse, source, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, Steps, following
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget, scales
from podtruth.model.obstacles.retries import wakes


def excuses(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[Excuse]:
    woken = case.replay.remembered(wakes, owner)
    pods = case.pods(owner)
    changes = {t for life in pods for t in life.state.times}
    steps = sorted(t for life in pods for t in (life.born, life.deleted))
    for t in {t for s in scales(owner, case.replay) for t in s.times[1:]} - {*woken} - changes:
        if t > max(owner.born, case.replay.start):
            # Controllers share their caches, so once a pod follows the scale, this one has it too.
            end = min(asleep_until(case, owner, t), following(woken, following(steps, t)))
            informed = max(woken[: bisect_left(woken, t)], default=-FOREVER)
            yield from standstill(case, owner, t, end, Steps.constant(informed))


BUG = Bug(
    title="A PodDisruptionBudget ignores a change of replicas until a pod changes",
    status="unreported",
    related=(source("disruption/disruption.go"),),
    workaround="Change any annotation of the PodDisruptionBudget, which wakes the controller.",
    symptoms=wrong("PodDisruptionBudget", either="expectedPods desiredHealthy disruptionsAllowed"),
    excuses=excuses,
    circumstance="owner-scaled",
)
