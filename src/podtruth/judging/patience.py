"""How long a scenario must go on watching before everything in its history is decided."""

from podtruth.history.objects import Workload
from podtruth.history.records import History
from podtruth.history.replay import Life, Replay
from podtruth.judging.faults import extra_lag
from podtruth.judging.health import Health
from podtruth.rules import RULES, find
from podtruth.rules.case import Case
from podtruth.truth.fields import Meaning

_HORIZON = 86_400.0
# A deadline further off than this, such as a quota's next recount, is not what a scenario is about.
MAX_WAIT_SECONDS = 120.0


def patience(budget: float, min_ready: int, field: Meaning) -> float:
    """How long to watch a wrong value: past the budget, and long enough to tell late from stuck."""
    return (field.lag or budget) + max(budget, min_ready * field.timed + 1)


def decided_at(history: History, now: float) -> float:
    """When the last open question is settled, if nothing more happens.

    Judging the history as if it stayed silent for good turns everything that is still owed (a
    status write, an availability deadline, a cascade) into a finding that never ends.
    """
    silent = Case(Replay(history, end=now + _HORIZON).as_upgraded())
    health = Health(Replay(history, end=now))
    moments = [0.0]
    for finding in find(silent):
        if finding.end < now + _HORIZON / 2 or finding.start > now + MAX_WAIT_SECONDS:
            continue
        if finding.rule == "progress" and finding.start > now:  # after a timer or a back-off
            continue
        owner: Life[Workload] | None = silent.workload(finding.uid)
        min_ready = owner.last.min_ready if owner else 0
        start = finding.at if finding.rule == "stale" else finding.start
        wait = patience(
            history.header.budget, min_ready, silent.meaning(finding.uid, finding.field)
        )
        if finding.excess is not None and (
            finding.rule in ("stale", "claim") or RULES[finding.rule].lasts
        ):
            overdue = finding.end - finding.excess  # when its own, longer, budget runs out
            wait = max(wait, overdue + history.header.budget - start)
        # A slow machine gets longer, so that its delay does not leave the question open.
        wait += extra_lag(silent, finding) * (finding.rule not in ("stale", "claim", "progress"))
        moments.append(start + wait + min(health.delay(finding).seconds, 5 * history.header.budget))
    return max(moments)
