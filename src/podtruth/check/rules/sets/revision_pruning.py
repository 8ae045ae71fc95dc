"""`revision-pruning`: a ControllerRevision was deleted that was in use, or within the limit."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.pruning import has_no_place, pruned, wrongly_pruned
from podtruth.check.rules.sets.usage import REVISED_KINDS, Revised, in_use
from podtruth.history.objects import ControllerRevision
from podtruth.history.replay import Life
from podtruth.history.steps import TICK
from podtruth.model.pods import owns


def check(case: Case, owner: Life[Revised]) -> Iterator[Finding | Unjudged]:
    for life in pruned(case, owner, case.replay.dependents(owner, ControllerRevision)):
        if why := _why_keep(case, owner, life):
            text = f"the ControllerRevision {life.name} was deleted, although {why}"
            yield wrongly_pruned(case, owner, "revision-pruning", life, text)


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
    others = [one for one in others if not has_no_place(case, owner, one, t)]
    # One of them all is the template's, which does not count.
    limit = min(limit or 0 for limit in limits)
    return f"revisionHistoryLimit is {limit}" if len(others) <= limit else ""


_PROMISE = "A revision should be kept while it is in use, or within revisionHistoryLimit."
RULE = Rule(check, Sort.STEP, _PROMISE, about=REVISED_KINDS)
