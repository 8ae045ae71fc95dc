"""Checks for one wrong write, or one wrong step."""

import math

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.resizes import resizes
from podtruth.history.objects import Pod
from podtruth.history.records import Action
from podtruth.history.steps import TICK
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.statefulset.record import StatefulSet
from podtruth.model.pods import deadline
from podtruth.report.bundle.checks.check import (
    CODE,
    DID_NOT_SHOW,
    ORDER,
    SLACK,
    Check,
    last_action,
    showed,
    unless_pending,
)
from podtruth.report.bundle.pods import literal, pods_at, update_of
from podtruth.report.bundle.readings import condition, reading_of
from podtruth.report.bundle.steps import Plan
from podtruth.report.bundle.words import BeyondKubectlError, named, word


def _happens(
    case: Case, finding: Finding, wrong: str, test: str, watch: str = "", at: float | None = None
) -> Check:
    """It is looked for only about as long as it took, since later it may be right."""
    replay, t = case.replay, finding.at
    plan = Plan(replay, t, finding)
    seconds = math.ceil((at or t) - plan.last_action) + SLACK
    if finding.rule == "backoff":
        seconds = math.ceil(case.lag_of(finding.uid).allowed) - 1
    started = unless_pending(pods_at(replay, min(t + SLACK, replay.end)))
    lines = [
        f"within {seconds} {test} || {{ {started}{DID_NOT_SHOW}; }}",
        showed(wrong),
    ]
    return Check(plan, wrong, lines, (watch,) if watch else ())


def _is_written(
    case: Case, finding: Finding, wrong: str, paths: list[str], test: str, at: float | None = None
) -> Check:
    """The test is in awk, whose fields are the values at those paths of the finding's object."""
    template = word("},{".join(paths))
    only = word(f"--field-selector=metadata.name={finding.name}")
    kind = named(finding.kind, "").rstrip("/")
    watch = f"record_writes {kind} {template} {only}"
    check = _happens(case, finding, wrong, f"written {word(test)}", watch, at)
    columns = word(f"custom-columns={','.join(f':{path}' for path in paths)}")
    look = f"kubectl get {named(finding.kind, finding.name)} --watch -o {columns}"
    return check._replace(look=look)


def value_is_written(case: Case, finding: Finding) -> Check:
    replay, owner = case.replay, case.workload(finding.uid)
    after = owner.as_of(finding.at) if owner else None
    if isinstance(after, StatefulSet) and finding.field == "currentRevision":
        if after.current_revision != after.update_revision:
            raise BeyondKubectlError("currentRevision is not a value that a script can compare")
        paths = [".status.currentRevision", ".status.updateRevision"]
        wrong = "currentRevision was set to the new revision too early"
        return _is_written(case, finding, wrong, paths, "$1 == $2")
    reading, acted = reading_of(case, finding), last_action(replay, finding.at)
    field = case.fields(owner).get(finding.field or "") if owner else None
    truths = (
        field.truth.steps.during(case.lag_of(finding.uid).bare.oldest_view(acted), finding.at)
        if field
        else ()
    )
    if not truths or finding.reported is None or any(t.allows(finding.reported) for t in truths):
        raise BeyondKubectlError("the value is wrong for a moment, and was right shortly before")
    show = case.meaning(finding.uid, finding.field).show
    wrong = f"a write set {finding.field} to {show(finding.reported)}, which was not true"
    return _is_written(case, finding, wrong, [reading.path], reading.is_written(finding.reported))


def write_contradicts_itself(case: Case, finding: Finding) -> Check:
    part, owner = finding.field, case.replay.lives[finding.uid]
    whole = next(whole for first, whole in case.kind(owner).status.at_most if first == part)
    wrong = f"one write said more in {part} than in {whole}"
    paths = [f".status.{part}", f".status.{whole}"]
    return _is_written(case, finding, wrong, paths, "$1 + 0 > $2 + 0")


def step_is_undone(case: Case, finding: Finding) -> Check:
    """A claim's code is not recorded. It is plain only if it broke as a step's write was undone."""
    owner, t = case.workload(finding.uid), finding.at
    before, after = (owner.state.before(t), owner.state.at(t)) if owner else (None, None)
    for action in case.replay.records(Action):
        added = action.detail.get("spec") if action.verb == "add_condition" else None
        for name in added if isinstance(added, dict) else ():
            if before and after and before.reported(name) > after.reported(name):
                wrong, path = f"a write erased the condition {name}", f"{condition(name)}.status"
                return _is_written(case, finding, wrong, [path], '$1 == ""')
    raise BeyondKubectlError(CODE)


def own_pods_are_omitted(case: Case, finding: Finding) -> Check:
    owner = case.workload(finding.uid)
    generation = owner.as_of(finding.at).reported("observedGeneration") if owner else 0
    wrong = "the first write for the new spec left out its new pods"
    paths = [".status.observedGeneration", reading_of(case, finding).path]
    test = f"$1 == {generation} && $2 + 0 <= {finding.reported or 0}"
    return _is_written(case, finding, wrong, paths, test)


def too_few_are_left(case: Case, finding: Finding) -> Check:
    """The controller's own count shows it, if it fell that low in the history."""
    replay, owner, t = case.replay, case.workload(finding.uid), finding.at
    if not owner or not any(abs(life.deleted - t) < TICK / 2 for life in case.pods(owner)):
        raise BeyondKubectlError(ORDER)
    seconds = owner.as_of(t).min_ready
    pods = [pod for life in case.pods(owner) if (pod := life.state.at(t))]
    left = sum(p.state == "ready" and deadline(p, seconds, replay)[0] <= t for p in pods)
    name = "availableReplicas" if seconds else "readyReplicas"
    if finding.kind == "DaemonSet":
        name = "numberAvailable"
    if owner.as_of(last_action(replay, t)).reported(name) <= left:
        raise BeyondKubectlError(ORDER)
    versions = owner.versions(t, case.lag(owner).due(t))
    fell = next((since for since, _, one in versions if one.reported(name) <= left), None)
    if fell is None:
        raise BeyondKubectlError(ORDER)
    wrong = f"the update deleted an available pod, and left only {left}"
    return _is_written(case, finding, wrong, [f".status.{name}"], f"$1 + 0 <= {left}", fell)


def wrong_set_is_resized(case: Case, finding: Finding) -> Check:
    owner = case.workload(finding.uid)
    if finding.field != "replicas" or not owner or not isinstance(owner.first, Deployment):
        raise BeyondKubectlError(ORDER)
    # No ReplicaSet should ever be larger than the largest size that its Deployment has had.
    most = max(one.replicas for _, _, one in owner.versions(owner.born, finding.at))
    grown = (step for step in resizes(case, owner) if step.t == finding.at)  # type: ignore[arg-type]
    if not any(step.after.replicas > most for step in grown):
        raise BeyondKubectlError(ORDER)
    wrong = f"an old ReplicaSet grew past the {most} replicas of its Deployment"
    paths = word(".metadata.ownerReferences[0].name},{.spec.replicas")
    test = word(f"$1 ~ /^{literal(finding.name)}$/ && $2 > {most}")
    check = _happens(case, finding, wrong, f"written {test}", f"record_writes replicasets {paths}")
    return check._replace(look="kubectl get replicasets")


def pod_is_created(case: Case, finding: Finding) -> Check:
    replay, t = case.replay, finding.at
    pod = next((life.first for life in replay.of_kind(Pod) if life.born == t), None)
    if pod and finding.field == "partition":
        pattern = word(f"^{literal(pod.name)} .* update={update_of(pod)} ")
        wrong = f"{pod.name}, which is below the partition, got the new template"
        return _happens(case, finding, wrong, f"has 1 {pattern}")
    lag = case.lag_of(finding.uid)
    if pod and finding.rule == "backoff" and not lag.is_late(last_action(replay, t), t):
        test = f"lists pods '.items[*].metadata.name' -ge {len(pods_at(replay, t))}"
        return _happens(case, finding, "a failed pod was replaced with no back-off", test)
    raise BeyondKubectlError(ORDER)
