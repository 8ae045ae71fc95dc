"""`recreate`: a Recreate rollout started its new ReplicaSet while an old pod still ran.

The promise is about rollouts alone. A pod that somebody deletes is replaced at once under any
strategy, and so are the pods of a ReplicaSet that is deleted. A paused Deployment only scales.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.resizes import WHO_SCALED, resizes
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.pods import owns


def check(case: Case, owner: Life[Deployment]) -> Iterator[Finding | Unjudged]:
    for step in resizes(case, owner):
        recreates = all(spec.strategy == "Recreate" and not spec.paused for spec in step.specs)
        if step.before or not recreates:
            continue
        if running := sorted(_still_running(case, owner, step.life, step.t)):
            text = f"ReplicaSet {step.life.name} was started while the old pod {running[0]} ran"
            if step.surely_its_own:
                yield about(owner, "recreate", text, start=step.t)
            else:
                yield Unjudged("recreate", owner, step.t, step.t, WHO_SCALED)


def _still_running(
    case: Case, owner: Life[Deployment], new: Life[ReplicaSet], t: float
) -> Iterator[str]:
    """The pods of its other ReplicaSets that had not ended in any view."""
    lag = case.lag(owner)
    for old in case.replay.dependents(owner, ReplicaSet):
        if old is new or not all(rs and owns(owner.first, rs) for rs in lag.views(old.state, t)):
            continue
        for life in case.replay.dependents(old, Pod):
            views = lag.views(life.state, t)
            if all(pod and not pod.terminal and owns(old.first, pod) for pod in views):
                yield life.name


RULE = Rule(
    check, Sort.STEP, "Recreate should stop every old pod before it makes a new one.", Deployment
)
