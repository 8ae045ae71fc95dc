"""How repro.sh tells whether a finding came back. Each sort of finding has one check.

A script cannot work out what a status should say. But it can tell that the pods have come to be
as they were in the history, and the history tells what the status should say of such pods.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.known.catalogue import entry
from podtruth.check.rules.node_ready import MONITOR_SECONDS
from podtruth.history.objects import Pod
from podtruth.history.records import Action, Wait
from podtruth.history.replay import Replay
from podtruth.history.steps import TICK
from podtruth.model.fields import Condition, Count, Generation, Quantity, Reason
from podtruth.model.kinds.service.record import ADDRESSES, NOT_READY
from podtruth.model.lag import LAGS_FOR_A_STEP
from podtruth.model.pods import deadline
from podtruth.report.bundle.words import BeyondKubectlError, summary, update_of, word, workload_of

MARGIN = 0.5  # by which a wrong state must outlast the allowed lag, for a script to see that

_OF_TEMPLATES = ("currentReplicas", "updatedReplicas", "updatedNumberScheduled")
_ORDER = "it shows only in the order of several objects' changes"
_CODE = "the scenario's own Python code decides what is wrong"


class Check(NamedTuple):
    after: float  # it follows the actions up to this moment
    wrong: str  # what the script says if the bug shows
    command: str
    follow: str = ""  # starts the watch on the status, if it needs one
    condition: str = ""  # true while the status is wrong, if that lasts
    settings: tuple[str, ...] = ()  # assignments that the command reads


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


def _value_stays_wrong(case: Case, finding: Finding) -> Check:
    follow, lag = _follow(case, finding), case.lag_of(finding.uid, finding.field).allowed
    owner = case.workload(finding.uid)
    field = case.fields(owner).get(finding.field or "") if owner else None
    if finding.rule == "stale" and field:
        stretch = _stretch(case.replay, finding, lag, field.error.at, field.error.times)
    elif finding.reported is not None and finding.truth is not None:
        numbers = finding.reported, finding.truth
        stretch = _stretch(case.replay, finding, lag, lambda _: numbers, [])
    else:
        raise BeyondKubectlError(_ORDER)
    reported, truth = stretch.numbers
    # Well past the allowed lag, yet well short of where the recorded one ended.
    hold = max(lag, min(2 * lag, 0.6 * (stretch.end - stretch.start)))
    meaning = case.meaning(finding.uid, finding.field)
    # Which template a pod got can be a matter of luck, and most counts do not depend on it.
    by_update = not isinstance(meaning, Count) or finding.field in _OF_TEMPLATES
    settings = [] if by_update else ["by_update=''"]
    others = dict(_other_counts(case, finding, stretch, by_update))
    tests = (f"{word(name)} {_test(*numbers)}" for name, numbers in others.items())
    condition = " ".join(["says", _test(reported, truth), *tests])
    if len(twins := _twins(case, finding, stretch)) > 1:
        settings.append(f"twins={word(' '.join(twins))}")
    return Check(
        stretch.start,
        f"{finding.field} was wrong, and should have said {meaning.show(truth)}",
        f"{_stays(case.replay, stretch, hold, by_update)} {condition}",
        " ".join([follow, *map(word, others)]),
        condition,
        tuple(settings),
    )


def _test(reported: int, truth: int) -> str:
    return f"{'-lt' if reported < truth else '-gt'} {truth}"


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


def _pods_stand_still(case: Case, finding: Finding) -> Check:
    lag = case.lag_of(finding.uid).allowed
    if finding.rule == "progress":
        hold, wrong = (
            LAGS_FOR_A_STEP * lag,
            f"the controller of {finding.name} owed a step, and took none",
        )
    else:
        hold, wrong = MONITOR_SECONDS + 2 * lag, "a pod stayed Ready on a node that was not"
    stretch = _stretch(case.replay, finding, 2 * lag, lambda _: (0, 0), [])
    return Check(stretch.start, wrong, _stays(case.replay, stretch, hold))


def _value_is_written(case: Case, finding: Finding) -> Check:
    replay, owner = case.replay, case.workload(finding.uid)
    follow, acted = _follow(case, finding), _acted(replay, finding.at)
    field = case.fields(owner).get(finding.field or "") if owner else None
    truths = (
        field.truth.steps.during(case.lag_of(finding.uid).bare.oldest_view(acted), finding.at)
        if field
        else ()
    )
    if not truths or finding.reported is None or any(t.allows(finding.reported) for t in truths):
        raise BeyondKubectlError("the value is wrong for a moment, and was right shortly before")
    show = case.meaning(finding.uid, finding.field).show
    return Check(
        finding.at,
        f"a write set {finding.field} to {show(finding.reported)}, which was not true",
        f"written {_window(replay, finding.at)} {finding.reported}",
        follow,
    )


def _write_contradicts_itself(case: Case, finding: Finding) -> Check:
    part, owner = finding.field, case.replay.lives[finding.uid]
    whole = next(whole for first, whole in case.kind(owner).status.at_most if first == part)
    words = finding.kind.lower(), finding.name, f".status.{part}", f"above:.status.{whole}"
    return Check(
        finding.at,
        f"one write said more in {part} than in {whole}",
        f"written {_window(case.replay, finding.at)} 1",
        f"follow {' '.join(map(word, words))}",
    )


def _step_is_undone(case: Case, finding: Finding) -> Check:
    """A claim's code is not recorded. It is plain only if it broke as a step's write was undone."""
    owner, t = case.workload(finding.uid), finding.at
    before, after = (owner.state.before(t), owner.state.at(t)) if owner else (None, None)
    for action in case.replay.records(Action):
        added = action.detail.get("spec") if action.verb == "add_condition" else None
        for name in added if isinstance(added, dict) else ():
            if before and after and before.reported(name) > after.reported(name):
                words = finding.kind.lower(), finding.name, f"{_condition(name)}.status", "is:True"
                return Check(
                    t,
                    f"a write erased the condition {name}",
                    f"written {_window(case.replay, t)} 0",
                    f"follow {' '.join(map(word, words))}",
                )
    raise BeyondKubectlError(_CODE)


def _own_pods_are_omitted(case: Case, finding: Finding) -> Check:
    owner = case.workload(finding.uid)
    generation = owner.as_of(finding.at).reported("observedGeneration") if owner else 0
    command = f"omits_pods {generation} {word(finding.name)}"
    return Check(
        finding.at,
        "the first write for the new spec left out its new pods",
        command,
        _follow(case, finding),
    )


def _too_few_are_left(case: Case, finding: Finding) -> Check:
    replay, owner, t = case.replay, case.workload(finding.uid), finding.at
    if not owner or not any(abs(life.deleted - t) < TICK / 2 for life in case.pods(owner)):
        raise BeyondKubectlError(_ORDER)
    seconds = owner.as_of(t).min_ready
    pods = [pod for life in case.pods(owner) if (pod := life.state.at(t))]
    left = sum(p.state == "ready" and deadline(p, seconds, replay)[0] <= t for p in pods)
    tests = f"{word(f'of={owner.name}')} state=ready" + f" ready_for={seconds}" * bool(seconds)
    return Check(
        t,
        f"the update deleted an available pod, and left only {left}",
        f"happens {_window(replay, t)} falls_to {left} {tests}",
    )


def _pod_is_created(case: Case, finding: Finding) -> Check:
    replay, t = case.replay, finding.at
    pod = next((life.first for life in replay.of_kind(Pod) if life.born == t), None)
    if pod and finding.field == "partition":
        tests = f"{word(f'name={pod.name}')} {word(f'update={update_of(pod)}')}"
        wrong = f"{pod.name}, which is below the partition, got the new template"
        return Check(t, wrong, f"happens {_window(replay, t)} has 1 {tests}")
    lag = case.lag_of(finding.uid)
    if pod and finding.rule == "backoff" and not lag.is_late(_acted(replay, t), t):
        total = sum(workload_of(other) == workload_of(pod) for other in _pods_at(replay, t))
        seconds, tests = math.ceil(lag.allowed), word(f"of={workload_of(pod)}")
        wrong = "a failed pod was replaced with no back-off"
        return Check(t, wrong, f"happens {seconds} has_at_least {total} {tests}")
    raise BeyondKubectlError(_ORDER)


_CHECKS: dict[str, Callable[[Case, Finding], Check]] = {
    "stale": _value_stays_wrong,
    "claim": _value_stays_wrong,
    "progress": _pods_stand_still,
    "node-ready": _pods_stand_still,
    "invented": _value_is_written,
    "contradiction": _write_contradicts_itself,
    "own-creates": _own_pods_are_omitted,
    "budget": _too_few_are_left,
    "order": _pod_is_created,
    "backoff": _pod_is_created,
}


def _follow(case: Case, finding: Finding) -> str:
    field, kind = finding.field or "", finding.kind.lower()
    meaning, path, reading = case.meaning(finding.uid, field), f".status.{field}", "units"
    condition = _condition(field.partition(".")[0])
    if finding.kind == "Service" and field in (ADDRESSES, NOT_READY):
        kind, path, reading = "endpoints", f".subsets[*].{field.partition('.')[2]}[*].ip", "words"
    elif finding.kind == "ResourceQuota":
        path = ".status.used." + field.removeprefix("used.").replace(".", r"\.")
        reading = "millis" if isinstance(meaning, Quantity) and meaning.milli else "units"
    elif (finding.kind, field) == ("CronJob", "active"):
        path, reading = ".status.active[*].name", "words"
    elif isinstance(meaning, Condition):
        path, reading = f"{condition}.status", "is:True"
    elif isinstance(meaning, Reason):
        path, reading = f"{condition}.reason", f"is:{meaning.reason}"
    elif not isinstance(meaning, Count | Generation) or "." in field or field.endswith("Indexes"):
        raise BeyondKubectlError(f"{field} is not a value that a script can compare")
    return f"follow {word(kind)} {word(finding.name)} {word(path)} {word(reading)}"


def _condition(name: str) -> str:
    return f'.status.conditions[?(@.type=="{name}")]'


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
            found.append(_Stretch(start, end, _pods_at(replay, start), pair))
    if not found:
        raise BeyondKubectlError("the pods change too often for a script to compare them")
    return max(found, key=lambda stretch: min(stretch.end - stretch.start, 1.5 * lag))


def _disturbances(replay: Replay) -> list[float]:
    """When the scenario acted, or a pod's line in the script's table changed."""
    lines = (
        life.state.map(lambda pod: pod and (summary([pod]), pod.node))
        for life in replay.of_kind(Pod)
    )
    return sorted(
        {*(t for line in lines for t in line.times), *(a.t for a in replay.records(Action))}
    )


def _stays(replay: Replay, stretch: _Stretch, hold: float, by_update: bool = True) -> str:
    """A truth can change with time alone, so the script waits as long as the history did."""
    acted = _acted(replay, stretch.start)
    verb_ended = [w.t for w in replay.records(Wait) if w.subject and w.subject.kind == "Node"]
    settled = max(t for t in (*_disturbances(replay), *verb_ended, acted) if t <= stretch.start)
    due, lead = math.ceil(settled - acted), round(stretch.start - settled)
    return f"stays {word(summary(stretch.pods, by_update))} {due} {lead} {round(hold)}"


def _acted(replay: Replay, t: float) -> float:
    return max((action.t for action in replay.records(Action) if action.t <= t), default=t)


def _window(replay: Replay, t: float) -> str:
    return f"$(({math.ceil(t - _acted(replay, t))} + slack))"


def _pods_at(replay: Replay, t: float) -> list[Pod]:
    return [pod for life in replay.of_kind(Pod) if (pod := life.state.at(t))]
