from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.surplus import without_a_timer
from podtruth.check.known.causes.timers import missed, waits
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull, source, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    for wait in case.replay.remembered(waits, owner):
        if without_a_timer(owner, wait):
            yield missed(case, owner, wait)


BUG = Bug(
    title="A StatefulSet never counts a pod as available while a surplus one makes up the number",
    harm="availableReplicas stays too low, and an ordered scale-down stalls, until something else "
    "changes.",
    cause="The timer for minReadySeconds is set only while availableReplicas differs from "
    "spec.replicas. A surplus pod can make up that number, and "
    "then no timer is set.",
    function=Function("syncStatefulSet", "pkg/controller/statefulset/stateful_set.go"),
    status="unreported",
    related=(issue(123918), pull(135428), source("statefulset/stateful_set.go")),
    # The fix of 113878 replaced the test that is at fault.
    fixed=("1.36.0", "1.35.1"),
    gates={"StatefulSetMinReadySeconds": True},
    workaround="Change any annotation of one of its pods, which wakes the controller.",
    symptoms=(*wrong("StatefulSet", low="availableReplicas"), Symptom("progress", "StatefulSet")),
    excuses=excuses,
    circumstance="surplus-stands-in",
)
