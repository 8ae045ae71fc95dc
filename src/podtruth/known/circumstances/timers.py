"""Bugs in the timers behind minReadySeconds."""

from podtruth.history.objects import (
    Deployment,
    Pod,
    ReplicaSet,
    StatefulSet,
    Workload,
)
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.known.circumstances.caps import Caps
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.truth import deployment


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
        if not (sums and said in sums):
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
        if dropped := _ready_behind_a_timer(case, pods, turns, spec.min_ready, finding.at):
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
        size = _ready_behind_a_timer(case, pods, turns, spec.min_ready, finding.at)
    return Caps(size, spec.min_ready + 1) if size else None


def _all_ready(workload: Workload | None) -> bool:
    return workload is not None and workload.reported("readyReplicas") == workload.replicas > 0


def _ready_at(pod: Life[Pod], t: float) -> bool:
    version = pod.state.at(t)
    return version is not None and version.ready


def _turned_ready(pod: Life[Pod]) -> list[float]:
    return [t for t, _, ready in pod.state.map(lambda p: bool(p and p.ready)).pieces() if ready]


def _ready_behind_a_timer(
    case: Case, pods: list[Life[Pod]], set_at: list[float], seconds: int, t: float
) -> int:
    """How many of the pods that are Ready at `t` turned Ready while a timer was pending.

    One that was Ready before the history began may have.
    """
    if not seconds:
        return 0
    turns = (max(x for x in _turned_ready(pod) if x <= t) for pod in pods if _ready_at(pod, t))
    return sum(
        turn <= case.replay.start or any(0 < turn - earlier <= seconds + 1 for earlier in set_at)
        for turn in turns
    )
