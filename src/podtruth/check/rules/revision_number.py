"""`revision-number`: the revision of the template does not have the highest number.

A return to an earlier template reuses its ReplicaSet or ControllerRevision, and must renumber it.
`kubectl rollout undo` goes by those numbers, and takes the last but one.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.progress.overdue import overdue
from podtruth.check.rules.sets.usage import REVISED_KINDS
from podtruth.history.objects import ControllerRevision, Workload
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, Steps, combine
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.pods import owns

_Revision = ReplicaSet | ControllerRevision


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding | Unjudged]:
    replay, lag = case.replay, case.lag(owner)
    lives: list[Life[_Revision]] = [
        *replay.dependents(owner, ReplicaSet),
        *replay.dependents(owner, ControllerRevision),
    ]

    def highest(some: list[Life[_Revision]]) -> Steps[int]:
        def number(one: _Revision | None) -> int:
            return one.number if one and not one.deleting and owns(owner.first, one) else 0

        return combine(lambda *ns: max(ns, default=0), *(life.state.map(number) for life in some))

    templates = owner.state.map(lambda spec: spec and spec.template)
    for since, until, template in templates.pieces(owner.born):
        same = [life for life in lives if life.first.template == template]
        others = [life for life in lives if life.first.template != template]
        if since == owner.born or not others or not any(life.born < since for life in same):
            continue
        # A StatefulSet's controller is not woken by a revision, so it must have known of this one.
        rival, own = min(lag.views(highest(others), since)), highest(same)
        if 0 < own.at(since) < rival:
            renumbered = next((a for a, _, n in own.pieces(since) if not 0 < n < rival), FOREVER)
            owed = since, min(until, renumbered)
            step = "give the revision of its template the highest number"
            yield from overdue(case, owner, "revision-number", step, owed, behind_creates=True)


_PROMISE = "The revision of the template should have the highest number."
RULE = Rule(check, Sort.STALL, _PROMISE, about=(Deployment, *REVISED_KINDS))
