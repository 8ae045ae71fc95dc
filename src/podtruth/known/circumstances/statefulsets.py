"""Bugs in how a StatefulSet counts, updates and removes its pods."""

from podtruth.history.objects import StatefulSet, Workload
from podtruth.history.records import Crash
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.known.circumstances.caps import Caps
from podtruth.known.circumstances.pods import next_wake, pods_at
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.truth.pods import deadline, owns


def just_created(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """The pods made for this generation are left out, until the next sync."""
    current = owner.as_of(finding.at)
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


def revision_advanced_at_zero(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """With no pods, every pod is up to date, so the update was called complete."""
    previous = ""
    for _since, _until, version in owner.versions(end=finding.start):
        if not isinstance(version, StatefulSet):
            return None
        if previous not in ("", version.current_revision) and not version.reported("replicas"):
            return Caps(0, FOREVER)
        previous = version.current_revision
    return None


def replaced_by_hand(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """Under OnDelete the current revision never moves, however many pods have."""
    spec = owner.state.at(finding.at)
    if not isinstance(spec, StatefulSet) or spec.strategy != "OnDelete":
        return None
    if spec.current_revision == spec.update_revision:
        return None
    if finding.field != "currentRevision":
        return Caps(spec.reported("updatedReplicas"), FOREVER)
    update = case.fields(owner)["updateRevision"].reported.at(finding.at) or 0
    current = case.fields(owner)["currentRevision"].reported
    moved = current.before(finding.start) != finding.reported
    return None if moved else Caps(abs(update - (finding.reported or 0)), FOREVER)


def other_revision_deleted(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """A rolling update takes one off currentReplicas for each pod that it deletes."""
    spec, since = owner.state.at(finding.start), finding.start - case.replay.budget
    victims = sum(
        isinstance(spec, StatefulSet) and pod.first.revision != spec.current_revision
        for pod in case.pods(owner)
        if since < pod.deleted <= finding.start and not case.deleted_by_others(pod)
    )
    truth = case.fields(owner)["currentReplicas"].truth
    meant = range((finding.reported or 0) + 1, (finding.reported or 0) + victims + 1)
    explained = any(truth.last_true(value, finding.start) >= since for value in meant)
    return Caps(finding.size, case.replay.budget) if explained else None


def ready_taken_for_available(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """A Parallel update moves on once the pods above are Ready, and skips minReadySeconds."""
    spec = owner.state.at(finding.start)
    if not isinstance(spec, StatefulSet) or spec.ordered or not spec.min_ready:
        return None
    others = [
        pod.state.during(finding.start - case.replay.budget, finding.start)
        for pod in case.pods(owner)
        if pod.born < finding.start < pod.deleted
    ]
    ready = sum(any(view and view.ready for view in views) for views in others)
    return Caps(0, FOREVER) if ready >= spec.replicas - 1 else None


def surplus_not_yet_available(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """An ordered scale-down waits for the pod that it is about to remove to be available."""
    spec = owner.state.at(finding.start + finding.seconds / 2)
    if not isinstance(spec, StatefulSet) or not spec.ordered or not spec.min_ready:
        return None
    if finding.rule == "crash" and not any(
        "nil pointer" in crash.trace and "statefulset" in crash.trace
        for crash in case.replay.records(Crash)
    ):
        return None
    for life in case.pods(owner):
        pod, ordinal = life.state.at(finding.start), spec.ordinal(life.name) or 0
        surplus = ordinal >= spec.first_ordinal + spec.replicas
        if (
            pod
            and surplus
            and pod.ready
            and deadline(pod, spec.min_ready, case.replay)[1] > finding.start
        ):
            return Caps(0, FOREVER)
    return None


def surplus_never_rechecked(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """No timer is set once as many pods are available as are wanted, so that wait never ends."""
    wanted = _left_without_a_timer(case, owner, finding)
    kept = getattr(owner.first, "ordered", False) and wanted and not any(wanted)
    return Caps(len(wanted), FOREVER) if kept else None


def surplus_stands_in(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """The same, where a surplus pod makes up that number in the place of one that is wanted."""
    wanted = _left_without_a_timer(case, owner, finding)
    seconds = next_wake(case, owner, finding.at) - finding.start + case.replay.budget
    return Caps(len(wanted), seconds) if any(wanted) else None


def _left_without_a_timer(case: Case, owner: Life[Workload], finding: Finding) -> list[bool]:
    """For each Ready pod that is too young to be in the count: whether the spec wants it."""
    spec = owner.state.at(finding.at)
    if not isinstance(spec, StatefulSet) or not spec.min_ready or finding.reported != spec.replicas:
        return []
    ready = [pod for pod in pods_at(case, owner, finding.at) if pod.ready and owns(spec, pod)]
    ready.sort(key=lambda pod: (pod.ready_since or 0, not spec.wants(pod.name)))
    return [spec.wants(pod.name) for pod in ready[spec.replicas :]]
