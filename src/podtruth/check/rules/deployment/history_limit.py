"""`history-limit`: a Deployment kept more old ReplicaSets than its revisionHistoryLimit.

It clears them away when its rollout is complete or paused.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.idling import idle_since
from podtruth.check.rule import Rule, Sort
from podtruth.history.replay import Life
from podtruth.history.steps import combine, stretches
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.pods import descendants, owns


def check(case: Case, owner: Life[Deployment]) -> Iterator[Finding]:
    replay = case.replay
    limits = [spec.history_limit for _, _, spec in owner.versions()]
    sets = replay.dependents(owner, ReplicaSet)
    if None in limits or len(sets) <= min(limit or 0 for limit in limits) + 1:
        return
    pods = descendants(owner, replay)
    old = combine(_old_replica_sets, owner.state, *(life.state for life in sets))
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


RULE = Rule(
    check, Sort.STALL, "A Deployment should keep to its `revisionHistoryLimit`.", about=Deployment
)
