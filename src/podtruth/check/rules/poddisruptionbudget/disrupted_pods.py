"""`disrupted-pods`: an entry stayed in a budget's `disruptedPods` after its time.

An eviction adds the entry, so that the pod counts as unhealthy until it is marked for deletion. The
controller then removes it. It also does if the pod is never deleted.
"""

from collections import defaultdict
from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.overdue import Spell, overdue
from podtruth.check.rule import Rule, Sort
from podtruth.history.replay import Life
from podtruth.history.steps import combine, stretches
from podtruth.model.counting import UNDEFINED, Span, at_most
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget

# How long the controller waits for an evicted pod's deletion: DeletionTimeout in disruption.go.
DELETION_SECONDS = 120.0


def check(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[Finding]:
    names = {name for _, _, budget in owner.versions() for name in budget.evicting}
    if not names:
        return
    # An entry has only a name, which a StatefulSet's next pod has too.
    undeleted = defaultdict(list)
    for pod in case.pods(owner):
        undeleted[pod.name].append(Span(pod.born, pod.deleted, pod.name))
    # With no scale to measure against, the controller fails safe and changes nothing.
    counts = case.fields(owner)["expectedPods"].truth.steps.map(lambda n: n != UNDEFINED)
    found: list[Spell] = []
    for name in sorted(names):
        entered = owner.state.map(lambda b: bool(b and name in b.evicting))  # noqa: B023
        entered = entered.masked(counts, False)
        stale = combine(lambda listed, pods: listed and not pods, entered, at_most(undeleted[name]))
        text = f"disruptedPods had {name}, which was deleted"
        found += ((a, b, text) for a, b in stretches(stale))
        text = f"disruptedPods had {name}, whose eviction had timed out"
        found += (
            (max(a, case.replay.start) + DELETION_SECONDS, b, text) for a, b in stretches(entered)
        )
    yield from overdue(case, owner, "disrupted-pods", "disruptedPods", found)


RULE = Rule(
    check, Sort.STALL, "A deleted pod should leave a budget's disruptedPods.", PodDisruptionBudget
)
