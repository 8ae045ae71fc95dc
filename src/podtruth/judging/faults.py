"""What a fault explains: an old cache while it lasts, and a controller's delay. Nothing more."""

from collections.abc import Iterable

from podtruth.history.records import Fault
from podtruth.history.replay import TICK
from podtruth.history.steps import overlap
from podtruth.rules import RULES
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding

Interval = tuple[float, float]

# These rules take the time that faults cost off by themselves.
_COUNTING = ("stale", "claim", "progress")
# No view, however old, leads to these.
_NEVER = ("contradiction", "crash", "revision")


def extra_lag(case: Case, finding: Finding) -> float:
    """How much longer than the allowed lag faults kept its controller from knowing, or acting."""
    owner, lag = case.replay.lives.get(finding.uid), case.replay.budget
    if finding.rule in _NEVER or not case.replay.records(Fault):
        return 0
    if finding.rule in ("cascade", "node-ready") or not case.workload(finding.uid):
        owner = None  # the step is the controller manager's, whatever the object
    if not RULES[finding.rule].looks_back:
        return overlap(
            case.hindrances(owner), finding.start - lag, finding.end + lag * (not finding.seconds)
        )
    ageing = [(f.since, f.t) for f in case.faults(owner) if f.ages]
    since = finding.start
    for start, end in sorted(ageing, reverse=True):  # one may follow on another
        if start < since <= end + lag:
            since = start
    return overlap(ageing, since, finding.start)


def left_by(case: Case, finding: Finding, seconds: float) -> list[Finding]:
    """What is left of it for a controller whose view may be so much older."""
    if finding.rule in _COUNTING:
        return [finding]
    older = Case(case.replay.with_budget(case.replay.budget + seconds))
    return [
        f
        for f in RULES[finding.rule].check(older)
        if (f.uid, f.field, f.pod) == (finding.uid, finding.field, finding.pod)
        and f.start <= finding.end + TICK
        and finding.start <= f.end + TICK
    ]


def outside(spans: Iterable[Interval], faults: Iterable[Fault]) -> list[Interval]:
    """The parts of some stretches of time in which none of these faults was under way."""
    parts = list(spans)
    for fault in faults:
        cut = (((a, min(b, fault.since)), (max(a, fault.t), b)) for a, b in parts)
        parts = [(a, b) for pair in cut for a, b in pair if a < b]
    return parts
