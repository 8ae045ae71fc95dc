"""`progress`: a controller owed the next step, had no obstacle, and did not take it.

Either a scenario gave up waiting for that step, or the workload stood still. A wait on the
scheduler or a kubelet names no controller, and is no finding.
"""

from collections.abc import Iterator
from typing import cast

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.progress.partition import stops_at_partition
from podtruth.check.rules.progress.stalls import stalls
from podtruth.check.rules.progress.waits import in_vain, unmet
from podtruth.history.objects import Workload
from podtruth.history.records import COLLECTOR
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.text import duration


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding | Unjudged]:
    awaited = list(_awaited(case, owner.uid))
    yield from awaited
    if parent := owner.last.controller:
        awaited += _awaited(case, parent)
    told = [report for report in awaited if isinstance(report, Finding)]
    for stall in stalls(case, owner):
        if not any(f.start < stall.end and stall.start < f.end for f in told):
            yield stall
    if isinstance(owner.first, StatefulSet):
        yield from stops_at_partition(case, cast(Life[StatefulSet], owner))


def _awaited(case: Case, uid: str) -> Iterator[Finding | Unjudged]:
    owner = case.workload(uid)
    for wait, delay in unmet(case, uid) if owner else ():
        if not (owner and delay.controller):
            continue
        by_collector = delay.controller == COLLECTOR
        lag = case.lags.of_collector(owner) if by_collector else case.lags.with_timers(owner)
        quiet_since = min(max(delay.moved, wait.since), wait.t)
        if (excess := lag.excess(quiet_since + delay.backoff, wait.t)) <= 0:
            reason = Reason(Code.PROGRESS_NOT_JUDGED, in_vain(wait, delay.reason).text)
            yield Unjudged("progress", owner, quiet_since, wait.t, reason, blinds=True)
            continue
        yield about(
            owner,
            "progress",
            f"{'the garbage collector' if by_collector else 'its controller'} took no step for "
            f"{duration(wait.t - quiet_since)} while the scenario waited for {wait.what} "
            f"({delay.reason})",
            controller=COLLECTOR if by_collector else "",
            start=quiet_since,
            at=min(wait.t, case.replay.end),
            seconds=wait.t - quiet_since,
            excess=excess,
        )


RULE = Rule(check, Sort.STALL, "The controller should take its next step.")
