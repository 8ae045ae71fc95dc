"""`history-lost`: a Deployment deleted a ReplicaSet that its revisionHistoryLimit had room for."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.deleters import Deleter
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Namespace
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet

_WHO_DELETED = Reason(Code.NOT_JUDGED, "another program may have deleted a revision")


def check(case: Case, owner: Life[Deployment]) -> Iterator[Finding | Unjudged]:
    replay, lag = case.replay, case.lag(owner)
    lives = replay.dependents(owner, ReplicaSet)
    end = min([owner.deleted, *(home.deleted for home in replay.beside(owner, Namespace))])
    for victim in lives:
        t = victim.deleted
        if not (t < end and victim.last.controller == owner.uid):
            continue
        specs = [spec for spec in lag.views(owner.state, t) if spec]
        limits = [spec.history_limit for spec in specs if spec.history_limit is not None]
        seen = replay.saw_creation(owner) or lag.oldest_view(t) > replay.start
        if not (limits and seen and case.deleters.may_be_controller(victim)):
            continue
        # Nothing records who deleted a revision. It is taken for a clean-up only if it was old, and
        # the workload had just been written to, as it is by the sync that ends a rollout.
        if len(specs) == 1 or victim.last.template == specs[-1].template:
            continue
        # Of the revisions in any view, only one that is current in every view is surely not old.
        templates = [life.last.template for life in lives if any(lag.views(life.state, t))]
        has_current = any(all(spec.template == one for spec in specs) for one in templates)
        old = len(templates) - int(has_current)
        if old > min(limits) or templates.count(victim.last.template) > 1:
            continue
        if case.deleters.of(victim) is Deleter.UNKNOWN:
            yield Unjudged("history-lost", owner, t, t, _WHO_DELETED)
        else:
            text = (
                f"{victim.first.kind} {victim.name} was deleted while its old revisions numbered "
                f"{old}, and revisionHistoryLimit was {min(limits)}"
            )
            yield about(owner, "history-lost", text, start=t)


RULE = Rule(
    check,
    Sort.STEP,
    "A Deployment should keep the revisions that it may roll back to.",
    about=Deployment,
)
