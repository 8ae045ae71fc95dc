"""Bugs that a refused create sets off."""

from podtruth.history.objects import (
    DaemonSet,
    Pod,
    StatefulSet,
    Workload,
)
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.known.circumstances.caps import Caps
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding


def creates_refused(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """Each sync fails at a refused create, before its status write, while pods are missing."""
    budget = case.replay.budget
    if not _refused(case, owner, finding):
        return None
    missing = _missing_pods(case, owner)
    statuses = owner.state.map(lambda w: {k: v for k, v in w.status.items() if v} if w else {})
    since, until, frozen = max(statuses.pieces(finding.at, finding.end), key=lambda p: p[1] - p[0])
    short_since = missing.first(bool, since)  # the sync after the last write may be a budget later
    if until - since <= budget or short_since > since + budget:
        return None

    written = statuses.last(lambda status: status != frozen, since)
    pods = case.pods(owner)
    if written == -FOREVER and isinstance(owner.first, DaemonSet):
        size = case.fields(owner)["desiredNumberScheduled"].truth.steps.at(finding.at).high
    else:
        # An ordered set's last write knew all that came before the create that it followed.
        creates = [pod.born for pod in pods if pod.born < written]
        informed = max([written - budget, *(creates if getattr(owner.first, "ordered", 0) else ())])
        size = sum(pod.state.times[-1] >= informed for pod in pods)
    if finding.field == "observedGeneration":
        size = (finding.truth or 0) - frozen.get("observedGeneration", 0)
    supplied = missing.first(lambda short: not short, short_since)
    return Caps(size, supplied - finding.start + budget)


def _missing_pods(case: Case, owner: Life[Workload]) -> Steps[bool]:
    if isinstance(owner.first, DaemonSet):
        fields = case.fields(owner)
        wanted, have = (fields[f"{n}NumberScheduled"].truth.steps for n in ("desired", "current"))
        return combine(lambda nodes, served: served.low < nodes.low, wanted, have)

    def short(spec: StatefulSet | None, *pods: Pod | None) -> bool:
        if not isinstance(spec, StatefulSet):
            return False
        ordinals = range(spec.first_ordinal, spec.first_ordinal + spec.replicas)
        return sum((spec.ordinal(pod.name) or 0) in ordinals for pod in pods if pod) < spec.replicas

    return combine(short, owner.state, *(pod.state for pod in case.pods(owner)))


def surplus_behind_a_refusal(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """A Parallel set stops at a create that is refused, before it gets to its surplus pods."""
    spec = owner.state.at(finding.at)
    if not isinstance(spec, StatefulSet) or spec.ordered or not _refused(case, owner, finding):
        return None
    ordinals = {spec.ordinal(pod.name) for pod in case.pods(owner) if pod.state.at(finding.at)}
    wanted = set(range(spec.first_ordinal, spec.first_ordinal + min(spec.replicas, 10_000)))
    return Caps(0, FOREVER) if wanted - ordinals and ordinals - wanted else None


def _refused(case: Case, owner: Life[Workload], finding: Finding) -> bool:
    # Events are sent one at a time from a queue, so a refusal may be told long after it happened.
    return any(
        event.about.uid == owner.uid and event.reason == "FailedCreate" and t < finding.end
        for t, event in case.replay.events
    )
