"""What the rules about deleted revisions share: which deletions to judge, and whom to blame."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from podtruth.check.case import Case
from podtruth.check.deleters import Deleter
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.reasons import Code, Reason
from podtruth.history.objects import Namespace, Object, Workload
from podtruth.history.replay import Life

_WHO_DELETED = Reason(Code.NOT_JUDGED, "another program may have deleted a revision")
_Revision = TypeVar("_Revision", bound=Life[Object])


def pruned(
    case: Case, owner: Life[Workload], revisions: Iterable[_Revision]
) -> Iterator[_Revision]:
    """Those that its controller may have deleted, while it and its namespace were to stay."""
    replay = case.replay
    end = min(replay.end, owner.deleted, *(n.deleted for n in replay.beside(owner, Namespace)))
    for one in revisions:
        if replay.start < one.deleted < end and case.deleters.may_be_controller(one):
            yield one


def wrongly_pruned(
    case: Case, owner: Life[Workload], rule: str, revision: Life[Object], text: str
) -> Finding | Unjudged:
    t = revision.deleted
    if case.deleters.of(revision) is Deleter.UNKNOWN:
        return Unjudged(rule, owner, t, t, _WHO_DELETED)
    return about(owner, rule, text, start=t)
