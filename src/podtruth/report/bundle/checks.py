"""How repro.sh tells whether a finding came back.

A script does not work out what a status should say. It sees that the pods have come to be as they
were in the history, and then looks for what the history recorded: a wrong state that stays, or a
wrong write.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.known.catalogue import entry
from podtruth.check.resizes import resizes
from podtruth.check.rules.node_ready import MONITOR_SECONDS
from podtruth.history.objects import Pod
from podtruth.history.records import Action, Wait
from podtruth.history.replay import Replay
from podtruth.history.steps import TICK
from podtruth.model.fields import Count
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.statefulset.record import StatefulSet
from podtruth.model.lag import LAGS_FOR_A_STEP
from podtruth.model.pods import deadline
from podtruth.report.bundle.pods import changes, literal, pods_are, pods_at, update_of
from podtruth.report.bundle.readings import condition, reading_of
from podtruth.report.bundle.steps import Plan
from podtruth.report.bundle.words import BeyondKubectlError, named, word

MARGIN = 0.5  # by which a wrong state must outlast the allowed lag, for a script to see that
SLACK = 3  # seconds by which it may come later than it did in the history

_OF_TEMPLATES = ("currentReplicas", "updatedReplicas", "updatedNumberScheduled")
_ORDER = "it shows only in the order of several objects' changes"
_CODE = "the scenario's own Python code decides what is wrong"
# A pod that never started has not shown that the bug is absent.
_STARTED = "await has 0 ' Pending '"
_DID_NOT_SHOW = "verdict 0 'THE BUG DID NOT SHOW.'"


class Check(NamedTuple):
    plan: Plan  # the steps that it follows
    wrong: str  # what was seen in the history
    lines: list[str]
    before: tuple[str, ...] = ()  # commands that go before the last step
    look: str = ""  # the command with which a person sees it


class _Stretch(NamedTuple):
    """No pod changes, and the scenario does nothing."""

    start: float
    end: float
    pods: list[Pod]
    numbers: tuple[int, int]  # reported and true


def check_for(case: Case, finding: Finding) -> Check:
    if finding.uid not in case.replay.lives:
        raise BeyondKubectlError(_CODE)
    if finding.rule == "claim" and finding.truth is None:
        return _step_is_undone(case, finding)
    if check := _CHECKS.get(finding.rule):
        return check(case, finding)
    if finding.rule == "crash":
        raise BeyondKubectlError("it crashes the controller manager")
    raise BeyondKubectlError(_ORDER)


def _showed(text: str) -> str:
    return f"verdict 1 {word(f'THE BUG SHOWED: {text}.')}"


def _value_stays_wrong(case: Case, finding: Finding) -> Check:
    replay, lag = case.replay, case.lag_of(finding.uid, finding.field).allowed
    reading, owner = reading_of(case, finding), case.workload(finding.uid)
    field = case.fields(owner).get(finding.field or "") if owner else None
    if finding.rule == "stale" and field:
        stretch = _stretch(replay, finding, lag, field.error.at, field.error.times)
    elif finding.reported is not None and finding.truth is not None:
        numbers = finding.reported, finding.truth
        stretch = _stretch(replay, finding, lag, lambda _: numbers, [])
    else:
        raise BeyondKubectlError(_ORDER)
    plan, (reported, truth) = Plan(replay, stretch.start, finding), stretch.numbers
    # Well past the allowed lag, yet well short of where the recorded one ended.
    hold = round(max(lag, min(2 * lag, 0.6 * (stretch.end - stretch.start)) - 1))
    meaning = case.meaning(finding.uid, finding.field)
    # Which template a pod got can be a matter of luck, and most counts do not depend on it.
    by_update = not isinstance(meaning, Count) or finding.field in _OF_TEMPLATES
    pods = pods_are(stretch.pods, plan.nodes, by_update=by_update)

    # Which of several like objects a bug hits, or which count, can be a matter of luck too.
    tests = [
        reading_of(case, finding, name=name).is_wrong(reported, truth, plan.nodes)
        for name in _twins(case, finding, stretch) or [finding.name]
    ]
    if "frozen" in (finding.bug or ""):
        tests += [
            reading_of(case, finding, field=name).is_wrong(*pair, plan.nodes)
            for name, pair in _other_counts(case, finding, stretch, by_update)
        ]
    due, lead = _timing(replay, stretch)
    lines = [f"wrong() {{ {' || '.join(tests)}; }}"]
    if owner and case.owed_step(owner, (stretch.start + stretch.end) / 2):
        # Without the bug, the controller may take that step, and the pods are then different.
        lines += [
            f"stuck() {{ {pods} && wrong; }}",
            f"within {due + lead + SLACK} stuck && throughout {hold} stuck"
            f" || {{ {_unless_pending(stretch.pods)}{_DID_NOT_SHOW}; }}",
        ]
    else:
        if lead and hold >= lag + 1:  # the commands take time too, and the bug may soon be over
            lead -= 1
        lines += [f"await {pods}", *([f"sleep {lead}"] if lead else [])]
        lines += [
            f"within {SLACK} wrong && throughout {hold} wrong || {_DID_NOT_SHOW}",
            f"{pods} || verdict 3 'CANNOT TELL: the pods changed during the check.'",
        ]
    should = meaning.show(truth)
    if len(tests) == 1:
        name = re.sub(r"[^\w./-]", "", finding.field or "")
        said = f"for {hold} s, {name} said $said, {reading.instead(truth, plan.nodes)}"
        lines.append(f'verdict 1 "THE BUG SHOWED: {said}."')
    else:
        lines.append(_showed(f"the status stayed wrong for {hold} s"))

    # A value that fails to change shows nothing, unless it was there before the last step.
    before, acted = [], plan.last_action
    was_right = field and not field.error.before(acted) and field.reported.before(acted) == reported
    if field and was_right and reported and len(tests) == 1 and finding.rule == "stale":
        before = [f"await {reading.is_wrong(reported, truth, plan.nodes)}"]
    wrong = f"{finding.field} stayed at {meaning.show(reported)}, and should have said {should}"
    return Check(plan, wrong, lines, tuple(before), reading.look)


def _unless_pending(pods: list[Pod]) -> str:
    return "" if any(pod.state == "pending" for pod in pods) else f"{_STARTED}; "


def _other_counts(
    case: Case, finding: Finding, stretch: _Stretch, by_update: bool
) -> Iterator[tuple[str, tuple[int, int]]]:
    """Those that were wrong at the same time. A status that freezes can keep any of them right."""
    owner, middle = case.workload(finding.uid), (stretch.start + stretch.end) / 2
    for name, field in case.fields(owner).items() if owner and finding.rule == "stale" else ():
        plain = isinstance(field.meaning, Count) and name.isalpha() and "Indexes" not in name
        if (
            plain
            and finding.kind != "CronJob"
            and name != finding.field
            and (finding.bug is None or _is_symptom(finding, name))
            and (by_update or name not in _OF_TEMPLATES)
            and len(set(field.truth.steps.during(stretch.start, middle))) == 1
            and (numbers := field.error.at(middle))
        ):
            yield name, numbers


def _is_symptom(finding: Finding, field: str) -> bool:
    bug = entry(finding.bug)
    return bool(bug and any((s.kind, s.field) == (finding.kind, field) for s in bug.symptoms))


def _twins(case: Case, finding: Finding, stretch: _Stretch) -> list[str]:
    """The objects that should say the same of the same pods. A controller may miss any of them."""
    owner, (reported, truth) = case.replay.lives[finding.uid], stretch.numbers
    return [
        life.name
        for life in case.workloads
        if life.first.kind == finding.kind
        and life.state.at(stretch.start)
        and set(case.pods(life)) == set(case.pods(owner)) != set()
        and (field := case.fields(life).get(finding.field or ""))
        and field.truth.steps.at(stretch.start).nearest(reported) == truth
    ]


def _stays(case: Case, finding: Finding, wrong: str, hold: float, test: str = "") -> Check:
    """The pods stay as they were, or else the test stays true, where a controller should act."""
    lag = case.lag_of(finding.uid).allowed
    stretch = _stretch(case.replay, finding, lag, lambda _: (0, 0), [])
    plan = Plan(case.replay, stretch.start, finding)
    due, lead = _timing(case.replay, stretch)
    if finding.ending != "open":
        hold = min(hold, max(lag, 0.6 * (stretch.end - stretch.start)))
    lines = [
        f"wrong() {{ {test or pods_are(stretch.pods, plan.nodes, by_update=True)}; }}",
        f"within {due + 2 * SLACK} wrong && throughout {lead + round(hold)} wrong"
        f" || {{ {_unless_pending(stretch.pods)}{_DID_NOT_SHOW}; }}",
        _showed(wrong),
    ]
    return Check(plan, wrong, lines)


def _pods_stand_still(case: Case, finding: Finding) -> Check:
    lag = case.lag_of(finding.uid).allowed
    if finding.rule == "node-ready":
        wrong = "a pod stayed Ready on a node that was not"
        return _stays(case, finding, wrong, MONITOR_SECONDS + 2 * lag)
    wrong = f"the controller of {finding.name} owed a step, and took none"
    return _stays(case, finding, wrong, LAGS_FOR_A_STEP * lag)


def _objects_stay(case: Case, finding: Finding) -> Check:
    """One is missing, or there is one too many."""
    kind, t = _COUNTED[finding.rule] or finding.field or "", (finding.start + finding.end) / 2
    if kind not in ("Endpoints", "EndpointSlice", *filter(None, _COUNTED.values())):
        raise BeyondKubectlError(_ORDER)
    present = [
        one
        for life in case.replay.lives.values()
        if life.first.kind == kind and (one := life.state.at(t))
    ]
    flag = ""
    if kind == "EndpointSlice":
        label = "kubernetes.io/service-name"
        present = [one for one in present if getattr(one, "service", "") == finding.name]
        flag = f" {word(f'--selector={label}={finding.name}')}"
    test = f"lists {kind.lower()} '.items[*].metadata.name' = {len(present)}{flag}"
    wrong = f"the number of {kind} objects stayed at {len(present)}"
    check = _stays(case, finding, wrong, 2 * case.lag_of(finding.uid).allowed, test)
    return check._replace(look=f"kubectl get {kind.lower()}{flag}")


def _happens(
    case: Case, finding: Finding, wrong: str, test: str, watch: str = "", at: float | None = None
) -> Check:
    """It is looked for only about as long as it took, since later it may be right."""
    replay, t = case.replay, finding.at
    plan = Plan(replay, t, finding)
    seconds = math.ceil((at or t) - plan.last_action) + SLACK
    if finding.rule == "backoff":
        seconds = math.ceil(case.lag_of(finding.uid).allowed) - 1
    started = _unless_pending(pods_at(replay, min(t + SLACK, replay.end)))
    lines = [
        f"within {seconds} {test} || {{ {started}{_DID_NOT_SHOW}; }}",
        _showed(wrong),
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


def _value_is_written(case: Case, finding: Finding) -> Check:
    replay, owner = case.replay, case.workload(finding.uid)
    after = owner.as_of(finding.at) if owner else None
    if isinstance(after, StatefulSet) and finding.field == "currentRevision":
        if after.current_revision != after.update_revision:
            raise BeyondKubectlError("currentRevision is not a value that a script can compare")
        paths = [".status.currentRevision", ".status.updateRevision"]
        wrong = "currentRevision was set to the new revision too early"
        return _is_written(case, finding, wrong, paths, "$1 == $2")
    reading, acted = reading_of(case, finding), _acted(replay, finding.at)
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


def _write_contradicts_itself(case: Case, finding: Finding) -> Check:
    part, owner = finding.field, case.replay.lives[finding.uid]
    whole = next(whole for first, whole in case.kind(owner).status.at_most if first == part)
    wrong = f"one write said more in {part} than in {whole}"
    paths = [f".status.{part}", f".status.{whole}"]
    return _is_written(case, finding, wrong, paths, "$1 + 0 > $2 + 0")


def _step_is_undone(case: Case, finding: Finding) -> Check:
    """A claim's code is not recorded. It is plain only if it broke as a step's write was undone."""
    owner, t = case.workload(finding.uid), finding.at
    before, after = (owner.state.before(t), owner.state.at(t)) if owner else (None, None)
    for action in case.replay.records(Action):
        added = action.detail.get("spec") if action.verb == "add_condition" else None
        for name in added if isinstance(added, dict) else ():
            if before and after and before.reported(name) > after.reported(name):
                wrong, path = f"a write erased the condition {name}", f"{condition(name)}.status"
                return _is_written(case, finding, wrong, [path], '$1 == ""')
    raise BeyondKubectlError(_CODE)


def _own_pods_are_omitted(case: Case, finding: Finding) -> Check:
    owner = case.workload(finding.uid)
    generation = owner.as_of(finding.at).reported("observedGeneration") if owner else 0
    wrong = "the first write for the new spec left out its new pods"
    paths = [".status.observedGeneration", reading_of(case, finding).path]
    test = f"$1 == {generation} && $2 + 0 <= {finding.reported or 0}"
    return _is_written(case, finding, wrong, paths, test)


def _too_few_are_left(case: Case, finding: Finding) -> Check:
    """The controller's own count shows it, if it fell that low in the history."""
    replay, owner, t = case.replay, case.workload(finding.uid), finding.at
    if not owner or not any(abs(life.deleted - t) < TICK / 2 for life in case.pods(owner)):
        raise BeyondKubectlError(_ORDER)
    seconds = owner.as_of(t).min_ready
    pods = [pod for life in case.pods(owner) if (pod := life.state.at(t))]
    left = sum(p.state == "ready" and deadline(p, seconds, replay)[0] <= t for p in pods)
    name = "availableReplicas" if seconds else "readyReplicas"
    if finding.kind == "DaemonSet":
        name = "numberAvailable"
    if owner.as_of(_acted(replay, t)).reported(name) <= left:
        raise BeyondKubectlError(_ORDER)
    versions = owner.versions(t, case.lag(owner).due(t))
    fell = next((since for since, _, one in versions if one.reported(name) <= left), None)
    if fell is None:
        raise BeyondKubectlError(_ORDER)
    wrong = f"the update deleted an available pod, and left only {left}"
    return _is_written(case, finding, wrong, [f".status.{name}"], f"$1 + 0 <= {left}", fell)


def _wrong_set_is_resized(case: Case, finding: Finding) -> Check:
    owner = case.workload(finding.uid)
    if finding.field != "replicas" or not owner or not isinstance(owner.first, Deployment):
        raise BeyondKubectlError(_ORDER)
    # No ReplicaSet should ever be larger than the largest size that its Deployment has had.
    most = max(one.replicas for _, _, one in owner.versions(owner.born, finding.at))
    grown = (step for step in resizes(case, owner) if step.t == finding.at)  # type: ignore[arg-type]
    if not any(step.after.replicas > most for step in grown):
        raise BeyondKubectlError(_ORDER)
    wrong = f"an old ReplicaSet grew past the {most} replicas of its Deployment"
    paths = word(".metadata.ownerReferences[0].name},{.spec.replicas")
    test = word(f"$1 ~ /^{literal(finding.name)}$/ && $2 > {most}")
    check = _happens(case, finding, wrong, f"written {test}", f"record_writes replicasets {paths}")
    return check._replace(look="kubectl get replicasets")


def _pod_is_created(case: Case, finding: Finding) -> Check:
    replay, t = case.replay, finding.at
    pod = next((life.first for life in replay.of_kind(Pod) if life.born == t), None)
    if pod and finding.field == "partition":
        pattern = word(f"^{literal(pod.name)} .* update={update_of(pod)} ")
        wrong = f"{pod.name}, which is below the partition, got the new template"
        return _happens(case, finding, wrong, f"has 1 {pattern}")
    lag = case.lag_of(finding.uid)
    if pod and finding.rule == "backoff" and not lag.is_late(_acted(replay, t), t):
        test = f"lists pods '.items[*].metadata.name' -ge {len(pods_at(replay, t))}"
        return _happens(case, finding, "a failed pod was replaced with no back-off", test)
    raise BeyondKubectlError(_ORDER)


# The kind whose objects each of these rules misses or finds left over. "" is the finding's field.
_COUNTED = {
    "missing-endpoints": "",
    "revision-history": "ControllerRevision",
    "history-limit": "ReplicaSet",
    "ttl": "Job",
}
_CHECKS: dict[str, Callable[[Case, Finding], Check]] = {
    "stale": _value_stays_wrong,
    "claim": _value_stays_wrong,
    "progress": _pods_stand_still,
    "node-ready": _pods_stand_still,
    "stray-pod": _pods_stand_still,
    "failed-pod": _pods_stand_still,
    "invented": _value_is_written,
    "contradiction": _write_contradicts_itself,
    "own-creates": _own_pods_are_omitted,
    "budget": _too_few_are_left,
    "scaling": _wrong_set_is_resized,
    "order": _pod_is_created,
    "backoff": _pod_is_created,
    **dict.fromkeys(_COUNTED, _objects_stay),
}


def _stretch(
    replay: Replay,
    finding: Finding,
    lag: float,
    numbers: Callable[[float], tuple[int, int] | None],
    changes: list[float],
) -> _Stretch:
    """The first within the finding that is amply long, or else the longest."""
    calm, found = _disturbances(replay), []
    within = {t for t in (*changes, *calm) if finding.start < t < finding.end}
    edges = sorted({finding.start, finding.end} | within)
    for (_, pair), group in groupby(
        pairwise(edges), lambda span: (bisect_right(calm, span[0]), numbers(span[0]))
    ):
        spans = list(group)
        start, end = spans[0][0], spans[-1][1]
        if pair and end - start >= lag + MARGIN:
            found.append(_Stretch(start, end, pods_at(replay, start), pair))
    if not found:
        raise BeyondKubectlError("the pods change too often for a script to compare them")
    return max(found, key=lambda stretch: min(stretch.end - stretch.start, 1.5 * lag))


def _disturbances(replay: Replay) -> list[float]:
    """When the scenario acted, or a pod changed."""
    actions = (a.t for a in replay.records(Action) if not a.detail.get("waits"))
    return sorted({*changes(replay), *actions})


def _timing(replay: Replay, stretch: _Stretch) -> tuple[int, int]:
    """How long the pods took to settle, and how long after that the state turned wrong.

    A truth can change with time alone, so the script waits as long as the history did.
    """
    acted = _acted(replay, stretch.start)
    verb_ended = [w.t for w in replay.records(Wait) if w.subject and w.subject.kind == "Node"]
    settled = max(t for t in (*_disturbances(replay), *verb_ended, acted) if t <= stretch.start)
    return math.ceil(settled - acted), round(stretch.start - settled)


def _acted(replay: Replay, t: float) -> float:
    actions = (a.t for a in replay.records(Action) if a.t <= t and not a.detail.get("waits"))
    return max(actions, default=t)
