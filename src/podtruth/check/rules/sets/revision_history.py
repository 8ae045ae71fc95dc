"""`revision-history`: the template has no ControllerRevision, or too many old ones are kept."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.progress.overdue import overdue
from podtruth.check.rules.sets.usage import REVISED_KINDS, Revised, in_use, is_for_spec
from podtruth.history.objects import ControllerRevision
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import Steps, combine, stretches
from podtruth.model.counting import Span, at_most
from podtruth.model.pods import owned

MISSING, LIMIT = "missing", "revisionHistoryLimit"  # the fields of its findings


def check(case: Case, owner: Life[Revised]) -> Iterator[Finding | Unjudged]:
    if owner.first.history_limit is None:
        return
    for field, step, owed in (
        (MISSING, "make the ControllerRevision of its template again", _missing),
        (LIMIT, "delete the ControllerRevisions beyond revisionHistoryLimit", _too_many),
    ):
        for span in stretches(owed(owner, case.replay)):
            yield from overdue(
                case, owner, "revision-history", step, span, behind_creates=True, field=field
            )


def _missing(owner: Life[Revised], replay: Replay) -> Steps[bool]:
    """Until its controller has acknowledged a spec, that is for `observedGeneration` to show."""
    there = at_most(
        Span(since, until, life.name)
        for life in replay.dependents(owner, ControllerRevision)
        for since, until, spec in owner.versions(life.born, life.gone)
        if is_for_spec(spec, life.name, life.first.template)
    )

    # A controller that is older than its API server drops the fields that it does not know, so its
    # revision may match no template. Where there are revisions, one must have been seen to match.
    seen = {life.first.template for life in replay.dependents(owner, ControllerRevision)}

    def lacks(spec: Revised | None, revisions: int) -> bool:
        if not spec or spec.reported("observedGeneration") != spec.generation:
            return False
        return not revisions and (spec.template in seen or not seen)

    return combine(lacks, owner.state, there)


def _too_many(owner: Life[Revised], replay: Replay) -> Steps[bool]:
    used = replay.remembered(in_use, owner)
    unused = at_most(
        Span(since, until, revision.name)
        for a, b, revision in owned(owner, replay, ControllerRevision)
        for since, until, needed in used[revision.uid].pieces(a, b)
        if not (needed or revision.deleting)
    )

    def exceeds(spec: Revised | None, revisions: int) -> bool:
        return bool(spec and spec.history_limit is not None and 0 <= spec.history_limit < revisions)

    return combine(exceeds, owner.state, unused)


_PROMISE = "The template should have a revision, and at most revisionHistoryLimit should be unused."
RULE = Rule(check, Sort.STALL, _PROMISE, about=REVISED_KINDS)
