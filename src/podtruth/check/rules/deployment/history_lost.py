"""`history-lost`: a Deployment deleted a ReplicaSet that its revisionHistoryLimit had room for."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.pruning import has_no_place, pruned, wrongly_pruned
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet


def check(case: Case, owner: Life[Deployment]) -> Iterator[Finding | Unjudged]:
    replay, lag = case.replay, case.lag(owner)
    lives = replay.dependents(owner, ReplicaSet)
    for victim in pruned(case, owner, lives):
        t = victim.deleted
        if victim.last.controller != owner.uid:
            continue
        specs = [spec for spec in lag.views(owner.state, t) if spec]
        limits = [spec.history_limit for spec in specs if spec.history_limit is not None]
        seen = replay.saw_creation(owner) or lag.oldest_view(t) > replay.start
        if not (limits and seen):
            continue
        # Nothing records who deleted a revision. It is taken for a clean-up only if it was old, and
        # the workload had just been written to, as it is by the sync that ends a rollout.
        if len(specs) == 1 or victim.last.template == specs[-1].template:
            continue
        # Of the revisions in any view, only one that is current in every view is surely not old.
        held = [life for life in lives if any(lag.views(life.state, t))]
        if sum(life.last.template == victim.last.template for life in held) > 1:
            continue
        templates = [life.last.template for life in held if not has_no_place(case, owner, life, t)]
        has_current = any(all(spec.template == one for spec in specs) for one in templates)
        old = len(templates) - int(has_current)
        if old > min(limits):
            continue
        text = (
            f"{victim.label} was deleted while its old revisions numbered {old}, and "
            f"revisionHistoryLimit was {min(limits)}"
        )
        yield wrongly_pruned(case, owner, "history-lost", victim, text)


RULE = Rule(
    check,
    Sort.STEP,
    "A Deployment should keep the revisions that it may roll back to.",
    about=Deployment,
)
