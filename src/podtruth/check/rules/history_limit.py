"""`history-limit`: a workload kept more old revisions than its revisionHistoryLimit.

A revision is *old* once neither the spec nor any pod uses it. A Deployment clears them away when
its rollout is complete or paused. A StatefulSet or a DaemonSet does at the end of any sync.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.idling import idle_since
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import ControllerRevision, Pod, Workload
from podtruth.history.replay import Life
from podtruth.history.steps import Steps, combine, stretches
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.pods import descendants, owns


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding]:
    replay = case.replay
    limits = [spec.history_limit for _, _, spec in owner.versions()]
    if None in limits or not case.kind(owner).controller.has_revisions:
        return
    sets, revisions = (
        replay.dependents(owner, ReplicaSet),
        replay.dependents(owner, ControllerRevision),
    )
    if len(sets) + len(revisions) <= min(limit or 0 for limit in limits) + 1:
        return
    pods = descendants(owner, replay)
    if isinstance(owner.first, Deployment):
        old = combine(_old_replica_sets, owner.state, *(life.state for life in sets))
    else:
        used = combine(lambda *names: set(names), *(_revision_of(life) for life in pods))
        old = combine(_old_revisions, owner.state, used, *(r.state for r in revisions))
    too_many = combine(lambda spec, n: spec and n > spec.history_limit, owner.state, old)
    for a, b in stretches(too_many):
        # A sync that creates or deletes pods may leave the revisions for the next.
        steps = sorted([*old.times, *(t for pod in pods for t in (pod.born, pod.gone))])
        if idle := idle_since(case, owner, a, b, steps, creates=True):
            kept, limit = old.at(idle[0]), owner.as_of(idle[0]).history_limit
            yield about(
                owner,
                "history-limit",
                f"its old revisions numbered {kept}, where revisionHistoryLimit was {limit}",
                excess=case.lag(owner).step_excess(*idle),
                **lasting(replay, owner, *idle),
            )


def _old_replica_sets(spec: Deployment | None, *sets: ReplicaSet | None) -> int:
    """None are due to go while any of them is still at work."""
    if spec is None or not (spec.complete or spec.paused):
        return 0
    own = (rs for rs in sets if rs and owns(spec, rs) and not rs.deleting)
    old = [rs for rs in own if rs.template != spec.template]
    busy = any(
        rs.replicas or rs.reported("replicas") or rs.reported("observedGeneration") < rs.generation
        for rs in old
    )
    return 0 if busy else len(old)


def _revision_of(life: Life[Pod]) -> Steps[str | None]:
    return life.state.map(lambda pod: pod.revision if pod else None)


def _old_revisions(
    spec: Workload | None, used: set[str | None], *revisions: ControllerRevision | None
) -> int:
    if spec is None:
        return 0
    if isinstance(spec, StatefulSet):
        used = used | {spec.current_revision, spec.update_revision}
    return sum(
        used.isdisjoint((one.name, one.labels.get("controller-revision-hash", one.name)))
        for one in revisions
        if one and owns(spec, one) and not one.deleting and one.template != spec.template
    )


RULE = Rule(check, Sort.STALL, "A workload should keep to its `revisionHistoryLimit`.")
