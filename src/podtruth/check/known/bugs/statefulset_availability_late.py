from bisect import bisect_right
from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.surplus import without_a_timer
from podtruth.check.known.causes.timers import Wait, behind_a_namesake, missed, waits
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.obstacles.retries import wakes


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    for wait in case.replay.remembered(waits, owner):
        if not without_a_timer(owner, wait):
            yield missed(case, owner, wait, _next_timer(case, owner, wait))


def _next_timer(case: Case, owner: Life[StatefulSet], wait: Wait) -> float:
    """A wake may set one, and each timer sets the next."""
    if not case.replay.saw_creation(owner) or behind_a_namesake(case, owner, wait):
        return wait.latest + wait.seconds
    woken = case.replay.remembered(wakes, owner)
    starts = woken[: bisect_right(woken, wait.latest)][-200:]
    return wait.latest + max(((t - wait.latest) % wait.seconds for t in starts), default=0)


BUG = Bug(
    title="A StatefulSet counts a pod as available up to minReadySeconds late",
    harm="Each step of a rollout can take up to twice minReadySeconds.",
    cause="While a pod is unavailable, each sync sets a timer for all of minReadySeconds.",
    function=Function("syncStatefulSet", "pkg/controller/statefulset/stateful_set.go"),
    status="reported",
    url=issue(113878),
    fixed=("1.36.0", "1.35.1"),
    workaround="Allow twice minReadySeconds for each pod of a rollout.",
    symptoms=wrong("StatefulSet", low="availableReplicas"),
    excuses=excuses,
    circumstance="timer-postponed",
)
