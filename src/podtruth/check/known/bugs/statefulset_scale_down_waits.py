from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.surplus import without_a_timer, young_surplus
from podtruth.check.known.causes.timers import missed
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.lag import TIMER_ROUNDING


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    for since, wait in young_surplus(case, owner):
        timer = (
            FOREVER if without_a_timer(owner, wait) else wait.latest + wait.seconds + TIMER_ROUNDING
        )
        uncounted = missed(case, owner, wait, timer)
        yield uncounted._replace(start=since, field="")
        if timer == FOREVER:
            yield uncounted._replace(field="availableReplicas")


BUG = Bug(
    title="A StatefulSet's scale-down waits for the surplus pod to be available",
    harm="The surplus pod goes on running, and the scale-down does not end.",
    cause="An ordered scale-down waits for the pod that it is about to remove, and sets no "
    "timer for it.",
    function=Function("processCondemned", "pkg/controller/statefulset/stateful_set_control.go"),
    status="reported",
    url=issue(123918),
    fixed=("1.34.0",),
    gates={"StatefulSetMinReadySeconds": True},
    workaround="Delete the surplus pod yourself.",
    symptoms=(Symptom("progress", "StatefulSet"), *wrong("StatefulSet", low="availableReplicas")),
    excuses=excuses,
    circumstance="surplus-not-yet-available surplus-never-rechecked",
)
