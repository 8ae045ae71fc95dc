"""`pruning-order`: a controller deleted a revision, and kept an older one that it could spare.

A roll-back gives an old revision the highest number. So the revision to go is the one that was the
workload's longest ago, and not the one that was made first. That is what `kubectl rollout undo`
counts on.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.pruning import pruned, wrongly_pruned
from podtruth.check.rules.sets.usage import REVISED_KINDS, in_use
from podtruth.history.objects import ControllerRevision, Object, Workload
from podtruth.history.replay import Life
from podtruth.history.steps import Steps
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet

_Revision = Life[ReplicaSet] | Life[ControllerRevision]


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding | Unjudged]:
    replay, lag = case.replay, case.lag(owner)
    revisions: list[_Revision] = [
        *replay.dependents(owner, ReplicaSet),
        *replay.dependents(owner, ControllerRevision),
    ]
    for victim in pruned(case, owner, revisions):
        t = victim.deleted
        if sum(one.first.template == victim.first.template for one in revisions) > 1:
            continue  # of two with one template, either may go
        # The controller renumbers only what it saw, and may miss a template that is soon replaced.
        taken_up = _last_was(owner, victim, lag.oldest_view(t), surely=True)
        for kept in revisions:
            left = _last_was(owner, kept, t, surely=False)
            if left is None or taken_up is None or left >= taken_up:
                continue
            if kept.deleted <= lag.step_due(t) or replay.end <= lag.due(t):
                continue
            if not all(lag.views(_is_spare(case, owner, kept), t)):
                continue
            text = f"{victim.label} was deleted, and the older revision {kept.name} was kept"
            yield wrongly_pruned(case, owner, "pruning-order", victim, text)
            break


def _last_was(owner: Life[Workload], one: _Revision, t: float, *, surely: bool) -> float | None:
    """When the workload last took up this template. `surely`: and its controller said so."""
    moments = (
        since
        for since, _, spec in owner.versions(end=t)
        if spec.template == one.first.template
        and not (surely and spec.reported("observedGeneration") < spec.generation)
    )
    return max(moments, default=None)


def _is_spare(case: Case, owner: Life[Workload], one: _Revision) -> Steps[bool]:
    def idle(version: Object | None) -> bool:
        if isinstance(version, ReplicaSet):
            seen = version.reported("observedGeneration") >= version.generation
            if version.replicas or version.reported("replicas") or not seen:
                return False
        return version is not None and version.controller == owner.uid

    spare = one.state.map(idle)
    if isinstance(owner.first, Deployment):
        return spare
    used = case.replay.remembered(in_use, owner)[one.uid]
    return spare.masked(used.map(lambda needed: not needed), False)


_PROMISE = "The revisions beyond revisionHistoryLimit should go from the oldest on."
RULE = Rule(check, Sort.STEP, _PROMISE, about=(Deployment, *REVISED_KINDS))
