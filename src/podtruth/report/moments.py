"""The few moments around a finding, as lines of text."""

import heapq
import shlex
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.history.objects import Pod, Workload
from podtruth.history.records import Action, Fault
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, combine
from podtruth.model.pods import deadline
from podtruth.report.surroundings import Surroundings
from podtruth.text import one_line

BEFORE, AFTER = 6, 4
MAX_PODS = 300


class Moment(NamedTuple):
    t: float
    text: str
    marked: bool = False  # a finding begins here

    def __str__(self) -> str:
        return f"{'>' if self.marked else ' '} {self.t:7.3f} s  {one_line(self.text)}"


def by_workload(case: Case | None, findings: Iterable[Finding]) -> list[list[Finding]]:
    """Findings grouped by object, with a ReplicaSet's after those of its Deployment."""
    groups: dict[str, list[Finding]] = defaultdict(list)
    for finding in sorted(findings, key=lambda f: (f.rule == "claim", f.kind, f.rule != "stale")):
        life = case.replay.lives.get(finding.uid) if case else None
        groups[(life and life.first.controller) or finding.uid].append(finding)
    return list(groups.values())


def around(case: Case, findings: Sequence[Finding]) -> list[Moment]:
    """The moments around findings that are about one object."""
    first = findings[0]
    at = max(f.at for f in findings if f.rule == first.rule)
    moments = sorted(_all(case, findings))
    before = [m for m in moments if m.t <= at][-BEFORE:]
    after = [m for m in moments if at < m.t <= max(f.end for f in findings)]
    chosen = before + (after if len(after) <= AFTER else after[: AFTER - 1] + after[-1:])
    if not all(f.recovered for f in findings) and any(f.seconds for f in findings):
        chosen.append(Moment(max(f.end for f in findings), "(still wrong when observation ended)"))
    starts = {f.at for f in findings if f.rule != "claim" or not f.uid}
    return [moment._replace(marked=moment.t in starts) for moment in chosen]


def describe_action(action: Action) -> str:
    if action.verb == "kubectl":
        return _command(action.detail)
    detail = action.detail.get("spec") or action.detail.get("hard") or {}
    words = (
        [f"{k}={v}" for k, v in detail.items() if isinstance(v, int | str | None)]
        if isinstance(detail, dict)
        else []
    )
    if action.verb == "untaint":
        words.append(str(action.detail.get("key", "")))
    if policy := action.detail.get("policy"):
        words.append(f"({policy})")
    subject = str(action.subject).removeprefix("Process ") * (
        action.verb not in ("quota", "upgrade")
    )
    return " ".join(word for word in (action.verb, subject, *words) if word)


def _command(detail: Mapping[str, object]) -> str:
    """As in `kubectl taint node node-1 key-`. Objects on stdin are named in place of `-f -`."""
    args, objects = detail.get("args"), detail.get("objects")
    words = [str(word) for word in args] if isinstance(args, list) else []
    names = [_named(one) for one in objects] if isinstance(objects, list) else []
    if not names:
        return shlex.join(["kubectl", *words])
    kept = ["kubectl"]
    for word in words:
        if word == "-" and kept[-1] in ("-f", "--filename"):
            kept.pop()
        elif word not in ("-f-", "-f=-", "--filename=-"):
            kept.append(word)
    return f"{shlex.join(kept)}: {', '.join(names)}"


def _named(manifest: object) -> str:
    match manifest:
        case {"kind": kind, "metadata": {"name": name} | {"generateName": name}}:
            return f"{kind} {name}"
        case {"kind": kind}:
            return str(kind)
    return "an object"


def _all(case: Case, findings: Sequence[Finding]) -> Iterator[Moment]:
    replay, owner = case.replay, case.workload(findings[0].uid)
    pods = case.pods(owner) if owner else replay.of_kind(Pod)
    for action in replay.records(Action):
        if action.verb != "touch":
            yield Moment(action.t, f"scenario: {describe_action(action)}")
    for fault in replay.records(Fault):
        since = f", since {fault.since:.3f} s" * (fault.since < fault.t)
        yield Moment(fault.t, f"fault{since}: {fault}")
    for course in Surroundings(case).of(findings[0]):
        # How a thing began is news only of a node or a claim that a finding names.
        for state in course.states[0 if course.named else 1 :]:
            yield Moment(state.start, f"{course.title}: {state.words}")
    # Only a few are shown, so only the pods that changed last, or next, can be among them.
    at = max(f.at for f in findings if f.rule == findings[0].rule)
    for pod in _nearest(pods, at, max(f.end for f in findings)):
        yield from _pod_moments(case, pod, owner)
    related = {findings[0].uid} | {pod.first.controller for pod in pods}
    told: set[str] = set()
    for t, event in replay.events:
        if event.about.uid in related and event.reason not in told:
            told.add(event.reason)
            gist = one_line(_gist(event.message), 90)
            yield Moment(t, f"warning {event.reason}" + f": {gist}" * bool(gist))
    if owner:
        fields = [f.field for f in findings if f.reported is not None and f.uid == owner.uid]
        if any(finding.rule == "own-creates" for finding in findings):
            fields.append("observedGeneration")
        yield from _status_moments(case, owner, fields)


def _nearest(pods: list[Life[Pod]], at: float, end: float) -> Iterable[Life[Pod]]:
    def last(pod: Life[Pod], t: float) -> float:
        return pod.state.times[bisect_right(pod.state.times, t) - 1]

    def following(pod: Life[Pod]) -> float:
        return min((t for t in pod.state.times if t > at), default=FOREVER)

    if len(pods) <= MAX_PODS:
        return pods
    ranks = (lambda pod: -last(pod, at), following, lambda pod: -last(pod, end))
    return {pod: None for rank in ranks for pod in heapq.nsmallest(MAX_PODS // 3, pods, rank)}


def _gist(message: str) -> str:
    return message.rpartition("is forbidden: ")[2]


def _pod_moments(case: Case, pod: Life[Pod], owner: Life[Workload] | None) -> Iterator[Moment]:
    previous = None
    for t, until, state in pod.state.map(lambda p: (p.state, p.restarts) if p else None).pieces(
        pod.born
    ):
        if state is None:
            text = "gone"
        elif previous is None:
            text = "created" if case.replay.saw_creation(pod) else state[0]
        elif state[1] > previous[1]:
            text = "restarted"
        else:
            text = (
                "no longer ready" if (previous[0], state[0]) == ("ready", "running") else state[0]
            )
        previous = state
        yield Moment(t, f"pod {pod.name} {text}")
        spec, version = owner and owner.state.at(t), pod.state.at(t)
        if spec and spec.min_ready and version and version.ready:
            due = deadline(version, spec.min_ready, case.replay)[1]
            if t < due < min(until, case.replay.end, FOREVER):
                yield Moment(due, f"pod {pod.name} available: ready for {spec.min_ready} s")


def _status_moments(
    case: Case, owner: Life[Workload], fields: list[str | None]
) -> Iterator[Moment]:
    names = [field for field in dict.fromkeys(fields) if field] or ["observedGeneration"]
    judged = case.fields(owner)
    names = [name for name in names if name in judged]
    elsewhere = case.kind(owner).status.spans_objects
    written = owner.state.map(lambda w: bool(w and (elsewhere or any(w.status.values()))))
    statuses = combine(lambda *values: values, written, *(judged[n].reported for n in names))
    for t, _, (is_written, *values) in statuses.pieces(owner.born):
        if is_written and values:
            said = " ".join(
                f"{n}={judged[n].meaning.show(value)}"
                for n, value in zip(names, values, strict=True)
            )
            yield Moment(t, f"status: {said}")
