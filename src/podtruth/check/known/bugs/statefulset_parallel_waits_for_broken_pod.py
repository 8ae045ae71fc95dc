from collections.abc import Iterable

from podtruth.check.case import Case
from podtruth.check.known.causes.broken import broken_pods
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterable[Excuse]:
    # The API server keeps the field only with the gate MaxUnavailableStatefulSet on.
    limited = owner.last.max_unavailable is not None or case.replay.has("MaxUnavailableStatefulSet")
    return broken_pods(case, owner) if limited and not owner.first.ordered else ()


BUG = Bug(
    title="Under MaxUnavailableStatefulSet, a Parallel StatefulSet never replaces a broken pod",
    harm="A corrected template is not rolled out until someone deletes the broken pod.",
    cause="A broken pod uses up maxUnavailable, so that not even that pod may be replaced.",
    function=Function(
        "updateStatefulSetAfterInvariantEstablished",
        "pkg/controller/statefulset/stateful_set_control.go",
    ),
    status="reported",
    url=issue(137409),
    related=(pull(137666),),
    introduced=("1.24.0",),
    fixed=("1.37.0",),
    gates={"MaxUnavailableStatefulSet": True},
    workaround="Once the template is right, delete the pod that is not Ready.",
    symptoms=(Symptom("progress", "StatefulSet"),),
    excuses=excuses,
)
