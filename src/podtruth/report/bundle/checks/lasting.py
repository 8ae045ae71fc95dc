"""Checks for a wrong state that stays."""

import math
import re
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
from podtruth.model.fields import Count
from podtruth.model.lag import LAGS_FOR_A_STEP
from podtruth.report.bundle.checks.check import (
    DID_NOT_SHOW,
    ORDER,
    SLACK,
    Check,
    last_action,
    showed,
    unless_pending,
)
from podtruth.report.bundle.pods import changes, pods_are, pods_at
from podtruth.report.bundle.readings import reading_of
from podtruth.report.bundle.steps import Plan
from podtruth.report.bundle.words import BeyondKubectlError, word

MARGIN = 0.5  # by which a wrong state must outlast the allowed lag, for a script to see that

_OF_TEMPLATES = ("currentReplicas", "updatedReplicas", "updatedNumberScheduled")
# The kind whose objects each of these rules misses or finds left over. "" is the finding's field.
COUNTED = {
    "missing-endpoints": "",
    "revision-history": "ControllerRevision",
    "history-limit": "ReplicaSet",
    "ttl": "Job",
}


class _Stretch(NamedTuple):
    """No pod changes, and the scenario does nothing."""

    start: float
    end: float
    pods: list[Pod]
    numbers: tuple[int, int]  # reported and true


def value_stays_wrong(case: Case, finding: Finding) -> Check:
    replay, lag = case.replay, case.lag_of(finding.uid, finding.field).allowed
    reading, owner = reading_of(case, finding), case.workload(finding.uid)
    field = case.fields(owner).get(finding.field or "") if owner else None
    if finding.rule == "stale" and field:
        stretch = _stretch(replay, finding, lag, field.error.at, field.error.times)
    elif finding.reported is not None and finding.truth is not None:
        numbers = finding.reported, finding.truth
        stretch = _stretch(replay, finding, lag, lambda _: numbers, [])
    else:
        raise BeyondKubectlError(ORDER)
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
            f" || {{ {unless_pending(stretch.pods)}{DID_NOT_SHOW}; }}",
        ]
    else:
        if lead and hold >= lag + 1:  # the commands take time too, and the bug may soon be over
            lead -= 1
        lines += [f"await {pods}", *([f"sleep {lead}"] if lead else [])]
        lines += [
            f"within {SLACK} wrong && throughout {hold} wrong || {DID_NOT_SHOW}",
            f"{pods} || verdict 3 'CANNOT TELL: the pods changed during the check.'",
        ]
    should = meaning.show(truth)
    if len(tests) == 1:
        name = re.sub(r"[^\w./-]", "", finding.field or "")
        said = f"for {hold} s, {name} said $said, {reading.instead(truth, plan.nodes)}"
        lines.append(f'verdict 1 "THE BUG SHOWED: {said}."')
    else:
        lines.append(showed(f"the status stayed wrong for {hold} s"))

    # A value that fails to change shows nothing, unless it was there before the last step.
    before, acted = [], plan.last_action
    was_right = field and not field.error.before(acted) and field.reported.before(acted) == reported
    if field and was_right and reported and len(tests) == 1 and finding.rule == "stale":
        before = [f"await {reading.is_wrong(reported, truth, plan.nodes)}"]
    wrong = f"{finding.field} stayed at {meaning.show(reported)}, and should have said {should}"
    return Check(plan, wrong, lines, tuple(before), reading.look)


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
        f" || {{ {unless_pending(stretch.pods)}{DID_NOT_SHOW}; }}",
        showed(wrong),
    ]
    return Check(plan, wrong, lines)


def pods_stand_still(case: Case, finding: Finding) -> Check:
    lag = case.lag_of(finding.uid).allowed
    if finding.rule == "node-ready":
        wrong = "a pod stayed Ready on a node that was not"
        return _stays(case, finding, wrong, MONITOR_SECONDS + 2 * lag)
    wrong = f"the controller of {finding.name} owed a step, and took none"
    return _stays(case, finding, wrong, LAGS_FOR_A_STEP * lag)


def objects_stay(case: Case, finding: Finding) -> Check:
    """One is missing, or there is one too many."""
    kind, t = COUNTED[finding.rule] or finding.field or "", (finding.start + finding.end) / 2
    if kind not in ("Endpoints", "EndpointSlice", *filter(None, COUNTED.values())):
        raise BeyondKubectlError(ORDER)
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
    acted = last_action(replay, stretch.start)
    verb_ended = [w.t for w in replay.records(Wait) if w.subject and w.subject.kind == "Node"]
    settled = max(t for t in (*_disturbances(replay), *verb_ended, acted) if t <= stretch.start)
    return math.ceil(settled - acted), round(stretch.start - settled)
