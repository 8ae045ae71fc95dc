"""Whether a pod of a custom resource is up to date."""

from podtruth.history.objects import ControllerRevision, Custom, Pod, Workload
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import Steps, combine
from podtruth.model.custom.belonging import Held
from podtruth.model.custom.kind import Kind, Updated
from podtruth.model.kinds.statefulset import StatefulSet


def by_label(kind: Kind, resource: Custom | None, pod: Pod) -> bool | None:
    """By the revision that the resource itself names. None if it or the pod names none."""
    if not resource or (kind.updated == Updated() and pod.controller != resource.uid):
        return None  # a StatefulSet below it puts its own revisions in that label
    wanted, has = resource.revision, pod.labels.get(kind.updated.label)
    if not (wanted and has):
        return None
    return wanted == has or wanted.endswith(f"-{has}")  # a label may hold only the hash


def is_updated(kind: Kind, owner: Life[Custom], held: Held, replay: Replay) -> Steps[bool | None]:
    """None while nobody can tell. Where the resource names no revision, its workload does."""
    own = owner.state.map(lambda resource: by_label(kind, resource, held.pod))
    theirs = _by_workload(held, replay)
    return combine(lambda first, second: second if first is None else first, own, theirs)


def _by_workload(held: Held, replay: Replay) -> Steps[bool | None]:
    parent, revision = held.parent, held.pod.revision
    if parent is None or not revision:
        return Steps.constant(None)
    if isinstance(parent.first, StatefulSet):
        named = parent.state.map(lambda it: getattr(it, "update_revision", ""))
        return named.map(lambda name: name == revision if name else None)
    above = replay.lives.get(parent.last.controller or "")
    if above and above.first.kind == "Deployment":
        return above.state.map(
            lambda it: it.template == parent.last.template if isinstance(it, Workload) else None
        )
    for life in replay.dependents(parent, ControllerRevision):
        if life.name.endswith(revision):
            template = life.first.template
            return parent.state.map(lambda it: it.template == template if it else None)  # noqa: B023
    return Steps.constant(None)
