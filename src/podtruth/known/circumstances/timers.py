"""Bugs in the timers behind minReadySeconds."""

from collections.abc import Callable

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
from podtruth.known.circumstances.pods import next_wake
from podtruth.known.circumstances.refusals import missing_pods, refused
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.truth import deployment
from podtruth.truth.pods import min_ready

MAX_RETRY_SECONDS = 1000.0

_Explanation = Callable[[Case, Life[Workload], Workload, Finding], Caps | None]


def timer_dropped(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """A work queue keeps one timer a key, so a pod that turns Ready second loses its own.

    A ReplicaSet whose pods are all Ready checks again after minReadySeconds; any other never does.
    """
    return _of_each_set(case, owner, finding, _dropped)


def timer_skipped(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """A sync that fails to create a pod sets no timer, and its retries come ever more rarely."""
    return _of_each_set(case, owner, finding, _skipped)


def _of_each_set(
    case: Case, owner: Life[Workload], finding: Finding, explain: _Explanation
) -> Caps | None:
    sets: list[Life[Workload]] = [owner]
    if isinstance(owner.first, Deployment):
        # Only a Deployment that passes on what its ReplicaSets say is excused by their bug.
        moment = finding.end - case.replay.budget / 2
        sums = deployment.derivable(owner, case.replay, "availableReplicas", moment, moment)
        said = owner.as_of(moment).reported("availableReplicas")
        if not (sums and said in sums):
            return None
        sets = list(case.replay.dependents(owner, ReplicaSet))
    caps = [
        found
        for life in sets
        if (spec := life.state.at(finding.at))
        and case.fields(life)["availableReplicas"].error.at(finding.at)
        and (found := explain(case, life, spec, finding))
    ]
    return Caps(sum(c.size for c in caps), max(c.seconds for c in caps)) if caps else None


def _dropped(case: Case, owner: Life[Workload], spec: Workload, finding: Finding) -> Caps | None:
    turns = [t for pod in case.pods(owner) for t in _turned_ready(pod)]
    turns += [t for t in owner.state.times if _all_ready(owner.state.at(t))]
    size = _ready_behind_a_timer(case, owner, turns, finding.at)
    return Caps(size, spec.min_ready + 1 if _all_ready(spec) else FOREVER) if size else None


def _skipped(case: Case, owner: Life[Workload], spec: Workload, finding: Finding) -> Caps | None:
    pods, field = case.pods(owner), case.fields(owner)["availableReplicas"]
    right_until = field.truth.last_true(field.reported.at(finding.at) or 0, finding.at)
    short = missing_pods(case, owner).during(right_until - spec.min_ready - 1, right_until)
    if not (
        spec.min_ready and right_until > -FOREVER and any(short) and refused(case, owner, finding)
    ):
        return None
    woken = next_wake(case, owner, finding.at)
    seconds = min(woken - right_until + case.replay.budget, MAX_RETRY_SECONDS)
    return Caps(sum(_ready_at(pod, finding.at) for pod in pods), seconds)


def timer_postponed(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """The timer is dropped as in a ReplicaSet, but every sync sets another for minReadySeconds."""
    spec, pods = owner.state.at(finding.at), case.pods(owner)
    if spec is None:
        return None
    # A StatefulSet keeps a timer going while a pod is unavailable, and a retry is a timer too.
    if isinstance(spec, StatefulSet) or refused(case, owner, finding):
        size = sum(bool(spec.min_ready and _ready_at(pod, finding.at)) for pod in pods)
    else:
        turns = [t for pod in pods for t in _turned_ready(pod)]
        # A timer that finds a pod not yet old enough sets the next one.
        turns += [t + spec.min_ready for t in turns]
        size = _ready_behind_a_timer(case, owner, turns, finding.at)
    return Caps(size, spec.min_ready + 1) if size else None


def _all_ready(workload: Workload | None) -> bool:
    return workload is not None and workload.reported("readyReplicas") == workload.replicas > 0


def _ready_at(pod: Life[Pod], t: float) -> bool:
    version = pod.state.at(t)
    return version is not None and version.ready


def _turned_ready(pod: Life[Pod]) -> list[float]:
    return [t for t, _, ready in pod.state.map(lambda p: bool(p and p.ready)).pieces() if ready]


def _ready_behind_a_timer(case: Case, owner: Life[Workload], set_at: list[float], t: float) -> int:
    """How many of the pods that are Ready at `t` got no timer of their own.

    They turned Ready while another was pending, or before the history or this wait began.
    """
    waits = min_ready(owner)
    if not (seconds := waits.at(t)):
        return 0
    began = max(case.replay.start, owner.born, waits.last(lambda n: n != seconds, t))
    ready = (pod for pod in case.pods(owner) if _ready_at(pod, t))
    turns = (max(x for x in _turned_ready(pod) if x <= t) for pod in ready)
    return sum(
        turn <= began or any(0 < turn - earlier <= seconds + 1 for earlier in set_at)
        for turn in turns
    )
