"""When a sync of a StatefulSet gets as far as one of its pods."""

from podtruth.check.case import Case
from podtruth.check.rules.statefulset.retention import claims_of
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.model.counting import Span, at_most
from podtruth.model.kinds.statefulset import StatefulSet, running_and_ready
from podtruth.model.lag import TIMER_ROUNDING
from podtruth.model.pods import deadline, owned


def reached(case: Case, owner: Life[StatefulSet], name: str, *, itself: bool) -> Steps[bool]:
    """While the set wants this pod, and no other pod can end a sync before its turn.

    In order, each pod below it must be available, and for some steps the pod `itself` too. In
    parallel only an error ends a sync. Two leave no refusal that we are sure to hear of: a claim
    that is being deleted, and a name that a finished pod still holds.
    """
    replay, ordinal = case.replay, owner.first.ordinal(name) or 0
    last = ordinal if itself else ordinal - 1
    seconds = max(spec.min_ready for _, _, spec in owner.versions())
    # The timer for minReadySeconds may be a round late, which the counts tell of.
    late = seconds + TIMER_ROUNDING if seconds else 0
    well, errors = [], []
    for a, b, pod in owned(owner, replay, Pod):
        place = owner.first.ordinal(pod.name)
        if (pod.terminal and pod.deleting) or owner.as_of(a).lacks_claim(pod):
            errors.append(Span(a, b, pod.name))
        if place is not None and place <= last and running_and_ready(pod) and not pod.deleting:
            since = max(a, deadline(pod, seconds, replay)[1] + late)
            for start, end, spec in owner.versions(since, b):
                if spec.wants(pod.name):
                    well.append(Span(start, end, pod.name))
    for _, claim in claims_of(owner, replay):
        if claim.deleted < FOREVER:
            errors.append(Span(claim.deleted, claim.gone, claim.name))

    def gets_there(spec: StatefulSet | None, available: int, failing: int) -> bool:
        if not (spec and spec.wants(name)) or failing:
            return False
        return not spec.ordered or available > last - spec.first_ordinal

    return combine(gets_there, owner.state, at_most(well), at_most(errors))
