from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.surplus import young_surplus
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, source
from podtruth.history.records import Crash
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    traces = (crash.trace for crash in case.replay.records(Crash))
    if all("nil pointer" in trace and "statefulset" in trace for trace in traces):
        for since, wait in young_surplus(case, owner):
            yield Excuse(since, case.lag(owner).due(min(wait.latest, wait.over)), about=wait.pod)


BUG = Bug(
    title="A StatefulSet's scale-down under minReadySeconds crashes the controller manager",
    harm="The controller manager crashes, which stops every controller of the cluster until it "
    "is back.",
    cause="The wait for a surplus pod logs the name of the first unhealthy pod. There is none, "
    "so it dereferences nil.",
    function=Function("updateStatefulSet", "pkg/controller/statefulset/stateful_set_control.go"),
    status="unreported",
    related=(issue(123918), source("statefulset/stateful_set_control.go", "1.23.6")),
    fixed=("1.24.3",),  # the first release that we measured without it
    gates={"StatefulSetMinReadySeconds": True},
    workaround="Scale down only once every pod is available.",
    symptoms=(Symptom("crash", "StatefulSet"),),
    excuses=excuses,
    circumstance="surplus-not-yet-available",
)
