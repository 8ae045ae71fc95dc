"""What the rules about deleted revisions share: which deletions to judge, and whom to blame."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from podtruth.check.case import Case
from podtruth.check.deleters import Deleter
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.reasons import Code, Reason
from podtruth.history.objects import ControllerRevision, Namespace, Object, Workload
from podtruth.history.replay import Life
from podtruth.model.kinds.replicaset import ReplicaSet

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


def has_no_place(
    case: Case, owner: Life[Workload], one: Life[ReplicaSet] | Life[ControllerRevision], t: float
) -> bool:
    """Whether its controller had pruned a revision by then.

    A cache may still hold it. But it is older than those that were kept, so it takes none of their
    places, unless the template has gone back to it.
    """
    if one.deleted >= t or case.deleters.of(one) is not Deleter.CONTROLLER:
        return False
    specs = case.lag(owner).views(owner.state, t)
    return not any(spec and spec.template == one.first.template for spec in specs)


def wrongly_pruned(
    case: Case, owner: Life[Workload], rule: str, revision: Life[Object], text: str
) -> Finding | Unjudged:
    t = revision.deleted
    if case.deleters.of(revision) is Deleter.UNKNOWN:
        return Unjudged(rule, owner, t, t, _WHO_DELETED)
    return about(owner, rule, text, start=t)
