from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.wakes import next_status
from podtruth.check.known.entry import Bug, Excuse, Function, pull, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    for pod in case.pods(owner):
        if pod.deleted == FOREVER or not case.deleters.may_be_controller(pod):
            continue
        written = next_status(case, owner, pod.deleted)
        spec = owner.as_of(written)
        third = pod.first.revision not in (spec.current_revision, spec.update_revision)
        # A rollback's victims are on what was the update revision, and never on the current one.
        if third and spec.strategy == "RollingUpdate":
            yield Excuse(pod.deleted, min(written, case.lag(owner).due(pod.deleted)))


BUG = Bug(
    title="An update lowers a StatefulSet's currentReplicas for a pod of another revision",
    harm="Whatever follows an update by currentReplicas sees too few pods of the current revision.",
    cause="A rolling update takes one off currentReplicas for each pod that it deletes.",
    function=Function("updateStatefulSet", "pkg/controller/statefulset/stateful_set_control.go"),
    status="reported",
    url=pull(75498),
    workaround="During an update, rely on updatedReplicas.",
    symptoms=wrong("StatefulSet", low="currentReplicas", rules="invented"),
    excuses=excuses,
    circumstance="other-revision-deleted",
)
