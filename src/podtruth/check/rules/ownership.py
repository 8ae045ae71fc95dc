"""`ownership`: a workload did not adopt an orphan that matches it, or kept one that does not.

Each sync begins with this (ClaimObject in controller_ref_manager.go). It adopts what has no
controller and matches its selector, and releases what it controls and no longer matches. A
workload that is being deleted does neither. Where several workloads match an orphan, any one of
them may take it, and each is at fault for as long as none does.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Literal

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.idling import idle_since
from podtruth.check.rule import Rule, Sort
from podtruth.history.label_index import ByLabels
from podtruth.history.objects import ControllerRevision, Object, Pod, Workload, selects
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import combine, following
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.statefulset import StatefulSet

_Verb = Literal["adopt", "release"]
# What each kind claims. A ReplicationController is a ReplicaSet here.
_CLAIMS: dict[type[Workload], tuple[str, ...]] = {
    ReplicaSet: ("Pod",),
    Job: ("Pod",),
    StatefulSet: ("Pod", "ControllerRevision"),
    DaemonSet: ("Pod", "ControllerRevision"),
    Deployment: ("ReplicaSet",),
}


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding]:
    replay, lag = case.replay, case.lag(owner)
    kinds = next(kinds for sort, kinds in _CLAIMS.items() if isinstance(owner.first, sort))
    orphans = replay.indexed(_ever_orphaned).get(owner.first.namespace)
    selectors = {spec.selector for _, _, spec in owner.versions()}
    suspects = [
        *(orphans.candidates(selectors) if orphans else ()),
        *(
            life
            for life in replay.dependents(owner, Object)
            if len(selectors) > 1 or _may_stray(owner, life)
        ),
    ]
    owed = [
        (life, verb, a, b)
        for life in dict.fromkeys(suspects)
        if life.first.kind in kinds
        for a, b, verb in combine(partial(_owed, owner.uid), owner.state, life.state).pieces()
        if verb
    ]
    # Each takes a request, so a controller that is working through many is not idle.
    steps = sorted(b for _, _, _, b in owed)
    for life, verb, a, b in owed:
        if isinstance(owner.first, StatefulSet) and isinstance(life.first, ControllerRevision):
            # Its controller does not watch revisions, so it finds one when its spec next changes.
            specs = owner.state.map(lambda spec: spec and spec.generation).times
            a = a if a == owner.born else following(specs, lag.due(a))
        if idle := idle_since(case, owner, a, b, steps, creates=False):
            why = "matches its selector" if verb == "adopt" else "no longer matches it"
            yield about(
                owner,
                "ownership",
                f"its controller did not {verb} the {life.label}, which {why}",
                field=verb,
                pod=life.name,
                excess=lag.step_excess(*idle),
                **lasting(replay, owner, *idle),
            )


def _owed(uid: str, spec: Workload | None, other: Object | None) -> _Verb | None:
    if spec is None or other is None or spec.deleting or other.deleting or not spec.selector:
        return None
    if isinstance(spec, Job) and (spec.ending or spec.foreign):
        return None
    if isinstance(spec, ReplicaSet) and isinstance(other, Pod) and other.terminal:
        return None  # it looks only at active pods
    matches = selects(spec.selector, other.labels)
    if isinstance(spec, StatefulSet) and isinstance(other, Pod):
        matches = matches and spec.ordinal(other.name) is not None
    if other.controller is None:
        return "adopt" if matches and other.labels else None
    if isinstance(spec, StatefulSet) and isinstance(other, ControllerRevision):
        return None  # it lists revisions by its selector, so it never sees one that has strayed
    return "release" if other.controller == uid and not matches else None


def _may_stray(owner: Life[Workload], life: Life[Object]) -> bool:
    """A cheap test, which nearly every dependent fails."""
    first = owner.first
    if not selects(first.selector, life.first.labels):
        return True
    if isinstance(first, StatefulSet) and first.ordinal(life.name) is None:
        return True
    return any(one and one.labels != life.first.labels for one in life.state.values)


def _ever_orphaned(replay: Replay) -> dict[str, ByLabels[Life[Object]]]:
    """By namespace, and by the labels that they had with no controller."""
    found: dict[str, ByLabels[Life[Object]]] = defaultdict(ByLabels)
    for life in replay.lives.values():
        if isinstance(life.first, Pod | ReplicaSet | ControllerRevision):
            labels = None
            for one in life.state.values:
                if one and one.labels != labels and one.controller is None:
                    labels = one.labels
                    found[one.namespace].add(one.uid, labels, life)
    return found


_PROMISE = "A workload should adopt the orphans that match it, and release what no longer does."
RULE = Rule(check, Sort.STALL, _PROMISE, about=tuple(_CLAIMS))
