"""The situations in which known bugs show, and how much each can account for.

A circumstance reads the history around a finding. It gives None if the bug's cause was absent,
and otherwise the largest error and the longest lag that this cause can produce, so that a known
bug cannot absorb a worse one in the same field.
"""

from collections.abc import Callable
from typing import NamedTuple

from podtruth.history.objects import DaemonSet, Deployment, Pod, ReplicaSet, StatefulSet, Workload
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.truth import deployment


class Caps(NamedTuple):
    size: int
    seconds: float


def just_created(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """The pods made for this generation are left out, until the next sync."""
    current = owner.state.at(finding.at) or owner.last
    changed = owner.state.first(lambda w: w and w.generation == current.generation)
    created = [pod for pod in case.pods(owner) if changed < pod.born < finding.at]
    return Caps(len(created), case.replay.budget)


def revision_advanced_while_short(case: Case, owner: Life[Workload], _: Finding) -> Caps | None:
    """The update was called complete in a write that left out a pod which was being replaced."""
    previous = ""
    for _since, _until, version in owner.versions():
        if not isinstance(version, StatefulSet):
            return None
        advanced = previous not in ("", version.current_revision)
        if advanced and 0 < version.reported("replicas") < version.replicas:
            return Caps(0, FOREVER)
        previous = version.current_revision
    return None


def creates_refused(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """Each sync fails at a refused create, before its status write, while pods are missing."""
    replay, budget = case.replay, case.replay.budget
    # Events are sent one at a time from a queue, so a refusal may be told long after it happened.
    if not any(
        event.about.uid == owner.uid and event.reason == "FailedCreate" and t < finding.end
        for t, event in replay.events
    ):
        return None
    missing = _missing_pods(case, owner)
    statuses = owner.state.map(lambda w: {k: v for k, v in w.status.items() if v} if w else {})
    since, until, frozen = max(statuses.pieces(finding.at, finding.end), key=lambda p: p[1] - p[0])
    if until - since <= budget or not missing.at(since):
        return None

    written = statuses.last(lambda status: status != frozen, since)
    pods = case.pods(owner)
    if written == -FOREVER and isinstance(owner.first, DaemonSet):
        size = case.fields(owner)["desiredNumberScheduled"].truth.steps.at(finding.at).high
    else:
        # The last write knew all that came before the create that it followed.
        informed = max([written - budget] + [pod.born for pod in pods if pod.born < written])
        size = sum(pod.state.times[-1] >= informed for pod in pods)
    if finding.field == "observedGeneration":
        size = (finding.truth or 0) - frozen.get("observedGeneration", 0)
    supplied = missing.first(lambda short: not short, since)
    return Caps(size, supplied - finding.start + budget)


def _missing_pods(case: Case, owner: Life[Workload]) -> Steps[bool]:
    fields = case.fields(owner)
    if isinstance(owner.first, DaemonSet):
        wanted = fields["desiredNumberScheduled"].truth.steps.map(lambda truth: truth.low)
        have = fields["currentNumberScheduled"].truth.steps
    else:
        wanted, have = (
            owner.state.map(lambda w: w.replicas if w else 0),
            fields["replicas"].truth.steps,
        )
    return combine(lambda n, existing: existing.low < n, wanted, have)


def timer_dropped(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """A work queue keeps one timer a key, so a pod that turns Ready second loses its own.

    A ReplicaSet whose pods are all Ready checks again after minReadySeconds; any other never does.
    """
    sets: list[Life[Workload]] = [owner]
    if isinstance(owner.first, Deployment):
        # Only a Deployment that passes on what its ReplicaSets say is excused by their bug.
        moment = finding.end - case.replay.budget / 2
        sums = deployment.derivable(owner, case.replay, "availableReplicas", moment, moment)
        said = (owner.state.at(moment) or owner.last).reported("availableReplicas")
        if not (sums and sums.allows(said)):
            return None
        sets = list(case.replay.dependents(owner, ReplicaSet))

    size, seconds = 0, 0.0
    for replica_set in sets:
        spec = replica_set.state.at(finding.at)
        if spec is None or not case.fields(replica_set)["availableReplicas"].error.at(finding.at):
            continue
        pods = case.pods(replica_set)
        turns = [t for pod in pods for t in _turned_ready(pod)]
        turns += [t for t in replica_set.state.times if _all_ready(replica_set.state.at(t))]
        if dropped := _ready_behind_a_timer(pods, turns, spec.min_ready, finding.at):
            size += dropped
            seconds = max(seconds, spec.min_ready + 1 if _all_ready(spec) else FOREVER)
    return Caps(size, seconds) if size else None


def timer_postponed(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """The timer is dropped as in a ReplicaSet, but every sync sets another for minReadySeconds."""
    spec, pods = owner.state.at(finding.at), case.pods(owner)
    if spec is None:
        return None
    if isinstance(spec, StatefulSet):  # it keeps a timer going for as long as a pod is unavailable
        size = sum(bool(spec.min_ready and _ready_at(pod, finding.at)) for pod in pods)
    else:
        turns = [t for pod in pods for t in _turned_ready(pod)]
        # A timer that finds a pod not yet old enough sets the next one.
        turns += [t + spec.min_ready for t in turns]
        size = _ready_behind_a_timer(pods, turns, spec.min_ready, finding.at)
    return Caps(size, spec.min_ready + 1) if size else None


def _all_ready(workload: Workload | None) -> bool:
    return workload is not None and workload.reported("readyReplicas") == workload.replicas > 0


def _ready_at(pod: Life[Pod], t: float) -> bool:
    version = pod.state.at(t)
    return version is not None and version.ready


def _turned_ready(pod: Life[Pod]) -> list[float]:
    return [t for t, _, ready in pod.state.map(lambda p: bool(p and p.ready)).pieces() if ready]


def _ready_behind_a_timer(
    pods: list[Life[Pod]], set_at: list[float], seconds: int, t: float
) -> int:
    """How many of the pods that are Ready at `t` turned Ready while a timer was pending."""
    if not seconds:
        return 0
    turns = (max(x for x in _turned_ready(pod) if x <= t) for pod in pods if _ready_at(pod, t))
    return sum(any(0 < turn - earlier <= seconds + 1 for earlier in set_at) for turn in turns)


CIRCUMSTANCES: dict[str, Callable[[Case, Life[Workload], Finding], Caps | None]] = {
    "just-created": just_created,
    "revision-advanced-while-short": revision_advanced_while_short,
    "creates-refused": creates_refused,
    "timer-dropped": timer_dropped,
    "timer-postponed": timer_postponed,
}
