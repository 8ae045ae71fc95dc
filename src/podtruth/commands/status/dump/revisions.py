"""Stand-ins for ControllerRevisions, which `kubectl get all` and `cluster-info dump` leave out."""

from collections import Counter
from collections.abc import Iterator

from podtruth.commands.status.dump.ownership import Ownership
from podtruth.history.objects import ControllerRevision, Object, Owner, Pod, Workload
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.statefulset import StatefulSet


def stand_in_revisions(objects: list[Object], ownership: Ownership) -> Iterator[ControllerRevision]:
    had = {one.controller for one in objects if isinstance(one, ControllerRevision)}
    for it in ownership.workloads:
        if it.uid in had:
            continue
        if isinstance(it, StatefulSet):
            pods = ownership.pods(it)
            names = {it.current_revision, it.update_revision, *(pod.revision for pod in pods)}
            for name in sorted(names - {""}):
                latest = _observed(it) and name == it.update_revision
                yield _revision(it, name, it.template if latest else name, {})
        elif isinstance(it, DaemonSet):
            label = _latest_hash(it, ownership.pods(it))
            labels = {"controller-revision-hash": label}
            yield _revision(it, f"{it.name}-{label}", it.template, labels)


def _latest_hash(it: DaemonSet, pods: list[Pod]) -> str:
    """A pod of the template's generation tells it.

    After a rollback there may be none, though the old pods are up to date again. Then it is the
    hash of as many pods as the status counts as updated.
    """
    for pod in pods:
        if pod.labels.get("pod-template-generation") == it.template_generation:
            return pod.revision
    counts = Counter(pod.revision for pod in pods if not pod.terminal)
    updated = it.reported("updatedNumberScheduled") if _observed(it) else 0
    return next((label for label, count in counts.items() if count == updated), "unused")


def _observed(it: Workload) -> bool:
    return it.reported("observedGeneration") == it.generation


def _revision(it: Workload, name: str, template: str, labels: dict[str, str]) -> ControllerRevision:
    # Its owner would have to release one that its selector does not match.
    selected = {
        clause.key: clause.values[0] if clause.values else ""
        for clause in it.selector
        if clause.operator in ("In", "Exists")
    }
    return ControllerRevision(
        uid=f"{it.uid}/{name}",
        name=name,
        version=it.version,
        namespace=it.namespace,
        labels=selected | labels,
        owners=(Owner(it.kind, it.name, it.uid, controller=True),),
        template=template,
    )
