"""`while-deleted`: a workload that was being deleted got a new pod, ReplicaSet or Job.

A finalizer keeps a workload in the API after its deletion. Every controller then stops managing it,
and at most writes its status. One that went on would replace what the garbage collector removes, so
that a foreground deletion might never end.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Custom, Object, Pod, Workload
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER

_WHO_CREATED = Reason(
    Code.NOT_JUDGED,
    "a watch does not say who gave a deleted workload a new child, or how long admission held it",
)


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding | Unjudged]:
    # An operator may well start a pod that cleans up after its resource.
    if owner.deleted == FOREVER or isinstance(owner.first, Custom):
        return
    lag = case.lag(owner)
    for child in case.replay.dependents(owner, Object):
        t = child.born
        if not (isinstance(child.first, Pod | Workload) and case.made_by(owner, child)):
            continue
        if t <= lag.due(owner.deleted) or lag.oldest_view(t) <= owner.deleted:
            continue
        if case.replay.header.passive:
            yield Unjudged("while-deleted", owner, t, t, _WHO_CREATED)
        else:
            text = f"{child.label} was created for it, though it was being deleted"
            yield about(owner, "while-deleted", text, start=t)
        return


RULE = Rule(check, Sort.STEP, "A workload that is being deleted should get no new pod or child.")
