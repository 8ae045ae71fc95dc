from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.omitted_timestamp import twins
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, source, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.daemonset import DaemonSet


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    for excuse in twins(case, owner):
        pod = next((life for life in case.pods(owner) if life.name == excuse.about), None)
        since = owner.state.during(pod.born, excuse.start) if pod else ()
        if not pod:
            yield excuse
        elif len({spec.template for spec in since if spec}) > 1:
            yield excuse
            yield Excuse(excuse.start, pod.gone, about=pod.name, field="updatedNumberScheduled")


BUG = Bug(
    title="An upgrade to 1.34 gives a DaemonSet a new revision, and restarts rolled-back pods",
    harm="Upgrading the control plane restarts daemon pods whose template nobody changed.",
    cause="`Match` compares the bytes of a stored revision with those that the controller would "
    "write now, and 1.34 no longer writes `creationTimestamp: null`. Most pods survive, "
    "since `IsPodUpdated` also accepts the template's generation. A pod that has sat "
    "through a change of template and its rollback has an older one, and is replaced.",
    function=Function("Match", "pkg/controller/daemon/update.go"),
    status="unreported",
    related=(issue(134773), source("daemon/update.go")),
    introduced=("1.34.0",),
    workaround="Before you upgrade, restart each DaemonSet that was rolled back.",
    symptoms=(
        Symptom("revision", "DaemonSet"),
        Symptom("replaced", "DaemonSet"),
        *wrong("DaemonSet", low="updatedNumberScheduled", rules="stale invented"),
    ),
    excuses=excuses,
)
