"""What became of the things that a finding rests on, and that neither a field nor a lane shows.

Those are nodes and claims, an owner that was deleted, its dependents other than pods, and whether a
pod still belonged to it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import chain
from typing import Any, NamedTuple

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.history.objects import (
    ControllerRevision,
    Node,
    Object,
    PersistentVolumeClaim,
    Pod,
    Selector,
    selects,
)
from podtruth.history.records import Action
from podtruth.history.replay import Life
from podtruth.history.selectors import eligible
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.service.record import Endpoints
from podtruth.report.revisions import Revisions

MOST = 6
MOST_OF_A_SORT = 3
GONE = "deleted"
# Two taints only repeat the Ready condition. podtruth's own keys keep scenarios apart.
_UNTOLD = (
    *("node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"),
    *("podtruth.dev/pool", "podtruth.dev/simulated"),
)
_ABOUT_REVISIONS = ("revision", "pruning", "cascade", "ownership")  # in the names of rules
_POLICIES = {"orphan": " (orphan)", "foregroundDeletion": " (foreground)"}


class State(NamedTuple):
    start: float
    end: float
    words: str


class Course(NamedTuple):
    title: str
    states: list[State]
    named: bool = False  # the finding involves it

    def distance(self, finding: Finding) -> float:
        """From the finding's start to the nearest change."""
        return min((abs(state.start - finding.start) for state in self.states), default=FOREVER)


class Surroundings:
    def __init__(self, case: Case) -> None:
        self._case, self._replay = case, case.replay
        self._revisions = Revisions(case.replay)
        self._members: dict[str, list[Course]] = {}

    def of_the_run(self, findings: Sequence[Finding]) -> list[Course]:
        """Nodes that changed under a pod or a step, and claims that had an owner or a finding."""
        involved = {name for finding in findings for name in finding.involves}
        steps = self._replay.records(Action)
        used = {pod.last.node for pod in self._replay.of_kind(Pod)}
        used |= {step.subject.name for step in steps if step.subject.kind == "Node"}
        nodes = [
            course._replace(named=name in involved)
            for name, course in self._nodes.items()
            if name in involved or (name in used and _eventful(course))
        ]
        claims = [
            self._course("Claim", lives, _ownership)._replace(named=name in involved)
            for name, lives in _by_name(self._replay.of_kind(PersistentVolumeClaim)).items()
            if name in involved or any(v.owners for life in lives for _, _, v in life.versions())
        ]
        return sorted(nodes + claims, key=lambda course: not course.named)[:MOST]

    def of(self, finding: Finding) -> list[Course]:
        """What this finding names, and then what changed around its start, the nearest first."""

        def nearest(courses: Iterable[Course]) -> list[Course]:
            return sorted(courses, key=lambda course: course.distance(finding))[:MOST_OF_A_SORT]

        found = [c for c in self.of_the_run([finding]) if c.named] if finding.involves else []
        if life := self._replay.lives.get(finding.uid):
            if isinstance(life.first, DaemonSet):
                found += nearest(self._nodes_of(life, finding))
            elif isinstance(life.first, Pod):
                life = self._replay.lives.get(life.first.controller or "", life)
            if not isinstance(life.first, Pod):
                found += self._own(life, finding)
                found += nearest(self._dependents(life, finding))
                found += nearest(
                    pod
                    for pod in self._leavers(life)
                    if pod.states[1].start <= finding.end and finding.start <= pod.states[-1].end
                )
        titles = [course.title for course in found]
        return [c for at, c in enumerate(found) if c.title not in titles[:at]][:MOST]

    @cached_property
    def _nodes(self) -> dict[str, Course]:
        return {
            name: self._course("Node", lives, partial(_node_state, first=lives[0].first))
            for name, lives in _by_name(self._replay.of_kind(Node)).items()
        }

    def _nodes_of(self, owner: Life[Any], finding: Finding) -> Iterator[Course]:
        """A DaemonSet's nodes that changed around a finding, or were tainted and got a pod."""
        since = max(self._case.lag_of(owner.uid).oldest_view(finding.start), owner.born)
        pods = self._case.pods(owner)
        used = {pod.last.node or pod.last.aimed_at for pod in pods}
        got_a_pod = {p.last.node or p.last.aimed_at for p in pods if p.born == finding.start}
        placements = {version.placement for _, _, version in owner.versions()}
        for life in self._replay.of_kind(Node):
            course = self._nodes[life.name]
            changed = any(since < state.start <= finding.end for state in course.states)
            ours = life.name in used or any(
                eligible(node, placement)
                for _, _, node in life.versions()
                for placement in placements
            )
            if life.name in got_a_pod or (changed and ours):
                yield course

    def _own(self, life: Life[Object], finding: Finding) -> Iterator[Course]:
        """The object itself, if it or an earlier one of its name had been deleted by then."""
        namesakes = [
            other
            for other in self._replay.beside(life, type(life.first))
            if other.label == life.label and other.born <= life.born
        ]
        if any(other.deleted <= finding.end for other in namesakes):
            again = "made again"
            first = namesakes[0].uid
            yield self._course(
                life.first.kind, namesakes, lambda v: "exists" if v.uid == first else again
            )

    def _dependents(self, life: Life[Object], finding: Finding) -> Iterator[Course]:
        """A count of pods has its chart and its lanes. Any other finding may be about these."""
        of_others = life.first.kind in ("CronJob", "Service") or finding.field == "ReplicaFailure"
        if finding.reported is not None and not of_others:
            return
        others = [d for d in self._replay.dependents(life, Object) if not isinstance(d.first, Pod)]
        describe = _ownership if finding.rule == "cascade" else self._content
        for kind in dict.fromkeys(other.first.kind for other in others):
            if kind == "PersistentVolumeClaim" and finding.rule != "cascade":
                continue
            if kind == "ControllerRevision" and not any(
                w in finding.rule for w in _ABOUT_REVISIONS
            ):
                continue  # each pod's lane has its revision
            for lives in _by_name([d for d in others if d.first.kind == kind]).values():
                yield self._course(kind.replace("PersistentVolume", ""), lives, describe)

    def _content(self, version: Object) -> str:
        if not version.owners:
            return _ownership(version)
        if isinstance(version, ControllerRevision):
            return self._revisions.of(version) or "exists"
        if isinstance(version, ReplicaSet):
            failure = "ReplicaFailure=True" if version.reported("ReplicaFailure") else ""
            parts = (self._revisions.of(version), f"replicas={version.replicas}", failure)
            return ", ".join(filter(None, parts))
        if isinstance(version, Endpoints):
            if version.service not in (owner.name for owner in version.owners):
                return f"labelled for Service {version.service or '(none)'}"
            return f"lists {len(set(chain(*version.pods.values())))} of the pods"
        if isinstance(version, Job):
            return next((end for end in ("Complete", "Failed") if version.reported(end)), "active")
        return "exists"

    def _leavers(self, life: Life[Object]) -> list[Course]:
        """Pods that left or joined it while they ran, by a label or an owner reference."""
        owner = self._case.workload(life.uid)
        if owner and life.uid not in self._members:
            selectors = owner.state.map(lambda w: (w or owner.last).selector)
            courses = []
            for pod in self._case.pods(owner):
                words = combine(partial(_membership, owner), pod.state, selectors)
                courses.append(Course(f"Pod {pod.name}", self._states(pod, words)))
            self._members[life.uid] = [course for course in courses if len(course.states) > 1]
        return self._members.get(life.uid, [])

    def _course(
        self, sort: str, lives: Sequence[Life[Any]], describe: Callable[[Any], str]
    ) -> Course:
        """One row for all the objects that had one name."""

        def words(version: Object | None) -> str:
            if version and version.deleting:
                return "being deleted" + "".join(_POLICIES.get(f, "") for f in version.finalizers)
            return describe(version) if version else ""

        states = []
        ends = [*(life.born for life in lives[1:]), self._replay.end]
        for life, until in zip(lives, ends, strict=True):
            states += self._states(life, life.state.map(words))
            if life.gone < until:
                states.append(State(life.gone, until, GONE))
        return Course(f"{sort} {lives[0].name}", states)

    def _states(self, life: Life[Any], words: Steps[str]) -> list[State]:
        return [State(*piece) for piece in words.pieces(life.born, self._replay.end) if piece[2]]


def _by_name(lives: Sequence[Life[Any]]) -> dict[str, list[Life[Any]]]:
    """Where several namespaces have that name, the first of them."""
    named: dict[str, list[Life[Any]]] = {}
    for life in sorted(lives, key=lambda life: life.born):
        same = named.setdefault(life.name, [])
        if not same or same[0].first.namespace == life.first.namespace:
            same.append(life)
    return named


def _eventful(node: Course) -> bool:
    return len(node.states) > 1 or any(
        state.words.startswith(("Ready=False", "Ready=Unknown")) for state in node.states
    )


def _node_state(node: Node, first: Node) -> str:
    """Its condition, its taints, and the labels that it did not begin with."""
    taints = [
        f"tainted {taint.key}:{taint.effect}"
        for taint in reversed(node.taints)
        if not taint.key.startswith(_UNTOLD)
    ]
    labels = [
        f"label {key}={node.labels[key]}" if key in node.labels else f"no label {key}"
        for key in first.labels | node.labels
        if first.labels.get(key) != node.labels.get(key) and not key.startswith(_UNTOLD)
    ]
    condition = [f"Ready={node.ready}"] if node.ready else []
    if node.ready == "True" and (taints or labels):
        condition = []  # it is not what sets this state apart
    return ", ".join([*condition, *taints, *labels]) or "no taint"


def _ownership(version: Object) -> str:
    owners = " and ".join(f"{owner.kind} {owner.name}" for owner in version.owners)
    return f"owned by {owners or 'nothing'}"


def _membership(owner: Life[Object], pod: Pod | None, selector: Selector) -> str:
    if not pod:
        return ""
    if selector and not selects(selector, pod.labels):
        return f"not selected by {owner.label}"
    if owner.first.kind in ("PodDisruptionBudget", "Service", "ResourceQuota"):
        return f"selected by {owner.label}"
    return _ownership(pod)
