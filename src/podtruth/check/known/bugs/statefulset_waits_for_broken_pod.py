from collections.abc import Iterable

from podtruth.check.case import Case
from podtruth.check.known.causes.broken import broken_pods
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterable[Excuse]:
    return broken_pods(case, owner) if owner.first.ordered else ()


BUG = Bug(
    title="A StatefulSet never replaces a broken pod after its template is rolled back or fixed",
    harm="A rollback or a fix has no effect until someone deletes the broken pod.",
    cause="An ordered set does nothing until each pod is Ready, even one that it is about to "
    "replace.",
    function=Function("processReplica", "pkg/controller/statefulset/stateful_set_control.go"),
    status="reported",
    url=issue(67250),
    related=(
        "https://kubernetes.io/docs/concepts/workloads/controllers/statefulset/#forced-rollback",
    ),
    workaround="Once the template is right, delete the pod that is not Ready.",
    symptoms=(Symptom("progress", "StatefulSet"),),
    excuses=excuses,
)
