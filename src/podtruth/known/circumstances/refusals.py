"""Bugs that a refused create sets off."""

from podtruth.history.objects import DaemonSet, Pod, ResourceQuota, StatefulSet, Workload
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.known.circumstances.caps import Caps
from podtruth.known.circumstances.pods import lacks_a_name
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.truth.pods import owns


def creates_refused(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """Each sync fails at a refused create, before its status write, while pods are missing."""
    budget = case.replay.budget
    if not (refused(case, owner, finding) or _quota_is_full(case, owner, finding.at + budget)):
        return None
    missing = missing_pods(case, owner)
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
        if "available" in (finding.field or "").lower():  # coming of age takes no write
            informed -= owner.as_of(finding.at).min_ready
        size = sum(any(informed <= t <= finding.at for t in pod.state.times) for pod in pods)
    if finding.field == "observedGeneration":
        size = (finding.truth or 0) - frozen.get("observedGeneration", 0)
    if finding.field == "updateRevision":  # each new template is a generation that goes unreported
        size = owner.as_of(finding.end).generation - frozen.get("observedGeneration", 0)
    supplied = missing.first(lambda short: not short, short_since)
    return Caps(size, supplied - finding.start + budget)


def _quota_is_full(case: Case, owner: Life[Workload], t: float) -> bool:
    """This tells of a refusal whose Event is still queued when the history ends."""
    return any(
        quota.enforced.get("pods") == str(quota.status.get("used.pods"))
        for life in case.replay.of_kind(ResourceQuota)
        if (quota := life.state.at(t))
        and not quota.scoped
        and quota.namespace == owner.first.namespace
    )


def missing_pods(case: Case, owner: Life[Workload]) -> Steps[bool]:
    if isinstance(owner.first, DaemonSet):
        fields = case.fields(owner)
        wanted, have = (fields[f"{n}NumberScheduled"].truth.steps for n in ("desired", "current"))
        return combine(lambda nodes, served: served.low < nodes.low, wanted, have)

    def short(spec: Workload | None, *pods: Pod | None) -> bool:
        if spec is None:
            return False
        own = [pod for pod in pods if pod and owns(spec, pod)]
        if isinstance(spec, StatefulSet):
            return sum(spec.wants(pod.name) for pod in own) < spec.replicas
        return sum(pod.active for pod in own) < spec.replicas

    return combine(short, owner.state, *(pod.state for pod in case.pods(owner)))


def surplus_behind_a_refusal(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """A Parallel set stops at a create that is refused, before it gets to its surplus pods."""
    spec = owner.state.at(finding.at)
    if not isinstance(spec, StatefulSet) or spec.ordered or not refused(case, owner, finding):
        return None
    ordinals = {spec.ordinal(pod.name) for pod in case.pods(owner) if pod.state.at(finding.at)}
    wanted = set(range(spec.first_ordinal, spec.first_ordinal + min(spec.replicas, 10_000)))
    return Caps(0, FOREVER) if wanted - ordinals and ordinals - wanted else None


def refused(case: Case, owner: Life[Workload], finding: Finding) -> bool:
    if owner.state.first(lambda w: w and w.reported("ReplicaFailure")) < finding.end:
        return True
    since = finding.start - owner.as_of(finding.at).min_ready - case.replay.budget
    if lacks_a_name(case, owner, since, finding.at):  # a refusal that no Event tells of
        return True
    # Events are sent one at a time from a queue, so a refusal may be told long after it happened.
    return any(
        event.about.uid == owner.uid and event.reason == "FailedCreate" and t < finding.end
        for t, event in case.replay.events
    )
