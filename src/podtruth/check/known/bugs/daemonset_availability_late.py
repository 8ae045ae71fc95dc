from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.refusals import failing, retry_pending
from podtruth.check.known.causes.timers import (
    behind_a_namesake,
    behind_a_timer,
    fires_early,
    missed,
    set_before_we_looked,
    set_late,
    waits,
)
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, source, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.lag import TIMER_ROUNDING


def excuses(case: Case, owner: Life[DaemonSet]) -> Iterator[Excuse]:
    pending = case.replay.remembered(waits, owner)
    # A timer that finds a pod not yet available sets the next one.
    set_at = sorted(t for wait in pending for t in (wait.began, wait.began + wait.seconds))
    set_at = sorted([*set_at, *set_before_we_looked(owner, case.replay)])
    for wait in pending:
        behind = behind_a_timer(wait, set_at) or behind_a_namesake(case, owner, wait)
        mistimed = set_late(case, owner, wait) or fires_early(wait, rounding=0)
        # A sync that fails during the wait asks for a retry, whose timer displaces the pod's.
        failed = case.replay.remembered(failing, owner)
        displaced = any(wait.began <= one.start <= wait.earliest for one in failed)
        if behind or mistimed or displaced or retry_pending(owner, case.replay, wait.began):
            yield missed(case, owner, wait, wait.latest + wait.seconds + TIMER_ROUNDING)


BUG = Bug(
    title="A DaemonSet counts a pod as available up to minReadySeconds late",
    harm="Each step of a rolling update can take up to twice minReadySeconds, and `kubectl "
    "rollout status` waits that much longer.",
    cause="While a Ready pod is not yet available, each sync asks for another after all of "
    "minReadySeconds, and not after the time that the pod has left. The work queue keeps "
    "one timer a DaemonSet, so the pod's own timer is dropped.",
    function=Function("updateDaemonSetStatus", "pkg/controller/daemon/daemon_controller.go"),
    status="unreported",
    related=(issue(108266), pull(132121), pull(77208), source("daemon/daemon_controller.go")),
    workaround="Allow twice minReadySeconds for each pod of a rollout.",
    symptoms=wrong("DaemonSet", low="numberAvailable", high="numberUnavailable"),
    excuses=excuses,
    circumstance="timer-postponed",
)
