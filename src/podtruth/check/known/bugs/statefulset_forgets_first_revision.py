from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.revisions import advanced_early, completed_early
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, source, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    blank = {spec.generation for _, _, spec in owner.versions() if not spec.current_revision}
    first = owner.state.first(lambda spec: spec and spec.current_revision)
    if not blank or first == FOREVER:
        return
    writes = [
        write
        for _, _, write in owner.versions(first, case.lag(owner).due(first))
        if write.reported("observedGeneration") in blank
        and write.current_revision == write.update_revision
    ]
    yield from advanced_early(case, owner, lambda write, _: write in writes)
    yield from completed_early(case, owner, lambda write, _: write in writes)


BUG = Bug(
    title="A StatefulSet that is updated before its first status calls the update complete",
    harm="currentRevision names the new template while pods still run the old one. A pod below "
    "a partition that is then deleted comes back on the new template.",
    cause="A sync that finds no current revision in its cached copy of the status takes the "
    "newest template's. That copy may be from before the first status write. The write "
    "then meets a conflict, and `UpdateStatefulSetStatus` sends it again unchanged.",
    function=Function(
        "getStatefulSetRevisions", "pkg/controller/statefulset/stateful_set_control.go"
    ),
    status="unreported",
    related=(source("statefulset/stateful_set_control.go"),),
    workaround="Wait for status.currentRevision before you first change the template.",
    race=True,
    symptoms=(
        *wrong("StatefulSet", either="currentRevision", rules="stale invented"),
        Symptom("order", "StatefulSet", "partition"),
    ),
    excuses=excuses,
)
