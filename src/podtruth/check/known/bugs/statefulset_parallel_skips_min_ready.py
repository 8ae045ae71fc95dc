from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.timers import waits
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    for wait in () if owner.first.ordered else case.replay.remembered(waits, owner):
        yield Excuse(wait.began, case.lag(owner).due(min(wait.latest, wait.over)))


BUG = Bug(
    title="A Parallel StatefulSet's update ignores minReadySeconds",
    harm="A template that fails soon after it turns Ready can reach every pod.",
    cause="A Parallel update moves on to the next pod as soon as the last one is Ready.",
    function=Function("updateStatefulSet", "pkg/controller/statefulset/stateful_set_control.go"),
    status="reported",
    url=issue(119234),
    related=(issue(112307),),  # the same with MaxUnavailableStatefulSet
    fixed=("1.34.0",),
    gates={"StatefulSetMinReadySeconds": True},
    workaround="Put the wait into the readiness probe, or use the policy OrderedReady.",
    symptoms=(
        Symptom("budget", "StatefulSet", "maxUnavailable"),
        Symptom("update-pace", "StatefulSet"),
        Symptom(
            "claim", "StatefulSet", "a second old pod gone before the first new one is available"
        ),
    ),
    excuses=excuses,
    circumstance="ready-taken-for-available",
)
