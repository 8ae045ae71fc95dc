"""A StatefulSet's or a DaemonSet's ControllerRevisions, and which of them are in use."""

from collections import defaultdict

from podtruth.history.objects import ControllerRevision, Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import Steps, combine
from podtruth.model.counting import Span, at_most
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.pods import owned

Revised = StatefulSet | DaemonSet
REVISED_KINDS = (StatefulSet, DaemonSet)


def label_of(owner: Life[Revised], revision: Life[ControllerRevision]) -> str:
    """What its pods carry: a StatefulSet's the revision's name, and a DaemonSet's its hash."""
    if isinstance(owner.first, StatefulSet):
        return revision.name
    return revision.first.labels.get("controller-revision-hash", revision.name)


def templates_by_label(owner: Life[Revised], replay: Replay) -> dict[str, str]:
    revisions = replay.dependents(owner, ControllerRevision)
    return {label_of(owner, life): life.first.template for life in revisions}


def is_for_spec(spec: Revised, name: str, template: str) -> bool:
    """A StatefulSet keeps a revision that differs from its template only by a new default."""
    acknowledged = spec.reported("observedGeneration") == spec.generation
    kept = isinstance(spec, StatefulSet) and acknowledged and name == spec.update_revision
    return kept or template == spec.template


def in_use(owner: Life[Revised], replay: Replay) -> dict[str, Steps[bool]]:
    """By its UID, when each revision was that of the template, of a pod, or the current one."""
    pods = defaultdict(list)
    for a, b, pod in owned(owner, replay, Pod):
        pods[pod.revision].append(Span(a, b, pod.name))

    def used(life: Life[ControllerRevision]) -> Steps[bool]:
        def needed(spec: Revised | None, users: int) -> bool:
            current = isinstance(spec, StatefulSet) and spec.current_revision == life.name
            for_spec = spec and is_for_spec(spec, life.name, life.first.template)
            return bool(users or current or for_spec)

        return combine(needed, owner.state, at_most(pods[label_of(owner, life)]))

    return {life.uid: used(life) for life in replay.dependents(owner, ControllerRevision)}
