"""`revision-pruning`: a ControllerRevision was deleted that was in use, or within the limit."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.deleters import Deleter
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.sets.usage import REVISED_KINDS, Revised, in_use
from podtruth.history.objects import ControllerRevision, Namespace
from podtruth.history.replay import Life
from podtruth.history.steps import TICK
from podtruth.model.pods import owns

_WHO_DELETED = Reason(Code.NOT_JUDGED, "another program may have deleted a ControllerRevision")


def check(case: Case, owner: Life[Revised]) -> Iterator[Finding | Unjudged]:
    replay = case.replay
    end = min(replay.end, owner.deleted, *(n.deleted for n in replay.beside(owner, Namespace)))
    for life in replay.dependents(owner, ControllerRevision):
        t = life.deleted
        if not (replay.start < t < end and case.deleters.may_be_controller(life)):
            continue
        if not (why := _why_keep(case, owner, life)):
            continue
        if case.deleters.of(life) is Deleter.UNKNOWN:
            yield Unjudged("revision-pruning", owner, t, t, _WHO_DELETED)
        else:
            text = f"the ControllerRevision {life.name} was deleted, although {why}"
            yield about(owner, "revision-pruning", text, start=t)


def _why_keep(case: Case, owner: Life[Revised], life: Life[ControllerRevision]) -> str:
    """What every view that the deletion may rest on has against it."""
    replay, t = case.replay, life.deleted - TICK / 2
    oldest = case.lag(owner).oldest_view(t)
    limits = [spec and spec.history_limit for spec in owner.state.during(oldest, t)]
    if None in limits or not all(
        it and owns(owner.first, it) for it in life.state.during(oldest, t)
    ):
        return ""
    revisions = replay.dependents(owner, ControllerRevision)
    others = [one for one in revisions if one is not life and one.born <= t and oldest < one.gone]
    if any(one.first.template == life.first.template for one in others):
        return ""  # a DaemonSet merges two revisions of one template
    if all(replay.remembered(in_use, owner)[life.uid].during(oldest, t)):
        return "it was in use"
    # One of them all is the template's, which does not count.
    limit = min(limit or 0 for limit in limits)
    return f"revisionHistoryLimit is {limit}" if len(others) <= limit else ""


_PROMISE = "A revision should be kept while it is in use, or within revisionHistoryLimit."
RULE = Rule(check, Sort.STEP, _PROMISE, about=REVISED_KINDS)
