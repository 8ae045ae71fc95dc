"""Changes that no disruption budget is woken for. Only a write to a pod that it selects does."""

from podtruth.history.objects import Workload, selects
from podtruth.history.replay import TICK, Life
from podtruth.history.steps import FOREVER
from podtruth.known.circumstances.caps import Caps
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.truth.disruption import scales


def pod_deselected(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """The controller looks for a changed pod's budget by its new labels alone."""
    selector = owner.last.selector
    left = [
        t
        for pod in case.pods(owner)
        for t, _, version in pod.versions()
        if not selects(selector, version.labels)
        and (before := pod.state.before(t))
        and selects(selector, before.labels)
    ]
    return _slept_through(case, owner, finding, left)


def owner_scaled(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """The controller reads the scale of each pod's workload, and watches no workload."""
    workloads = case.replay.of_kind(Workload)
    changed = {t for life in workloads for t in life.state.times}
    moments = [t for steps in scales(owner, case.replay) for t in steps.times if t in changed]
    return _slept_through(case, owner, finding, moments)


def _slept_through(
    case: Case, owner: Life[Workload], finding: Finding, changes: list[float]
) -> Caps | None:
    """The value was right until such a change, and is excused until the next wake-up."""
    right_until = case.fields(owner)[finding.field or ""].truth.last_true(
        finding.reported or 0, finding.at
    )
    if right_until < owner.born or not any(
        right_until - TICK / 2 <= t <= finding.at for t in changes
    ):
        return None
    wakes = [
        t
        for pod in case.pods(owner)
        for t, _, version in pod.state.pieces(right_until + TICK / 2)
        if t > right_until + TICK / 2
        and (seen := version or pod.state.before(t))
        and selects(owner.last.selector, seen.labels)
    ]
    wakes += [t for t in owner.state.map(lambda b: b and b.generation).times if t > right_until]
    return Caps(finding.size, min(wakes, default=FOREVER) - right_until + case.replay.budget)
