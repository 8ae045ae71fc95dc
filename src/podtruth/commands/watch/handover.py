"""What one window of a namespace hands to the next, so that a cut changes no verdict.

A window that has been cut is like a watch that has only just begun. It does not know the causes of
known bugs, so it is handed their excuses (known/carrying.py). And it starts every long wait afresh:
a Job's back-off, a progressDeadlineSeconds, the retry of a refused create. If cuts come more often
than such a wait ends, a controller that sleeps through its end would never be caught.

So at a cut both windows, the whole and the cut one, are judged as if nothing more would happen.
A finding that the whole one would come to, and the cut one would not or only later, is *foreseen*.
It is dropped if the controller does its part in time. If it does not, and nothing has happened to
the object, the finding stands just as `podtruth check` would have it. If something has, it is
undecided.
"""

from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.eras import eras
from podtruth.check.finding import Finding, Standing
from podtruth.check.health import Health
from podtruth.check.known.accounts import applicable
from podtruth.check.known.carrying import Book, Futures, open_excuses
from podtruth.check.known.causes.wakes import next_wake, status_writes
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Sort
from podtruth.check.rules import RULES
from podtruth.check.weighing import gravity, weigh
from podtruth.commands.watch.ledger import Key, Look, key_of
from podtruth.history.objects import Workload
from podtruth.history.records import End, History, Seen, Upgrade
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, TICK
from podtruth.model.counting import UNDEFINED
from podtruth.model.obstacles import obstacles
from podtruth.model.pods import descendants

# A wait that ends later than this is foreseen at some later cut, or not at all.
HORIZON = 86_400.0
# Two deadlines that are this close are the same one.
PRECISION = 0.5
_FORGOTTEN = Reason(
    Code.CAUSE_FORGOTTEN,
    "a controller may have slept through the end of a long wait, but the watch no longer holds "
    "the history that would tell",
)


@dataclass
class _Foreseen:
    finding: Finding
    due: float  # from then on it is a finding
    patience: float  # how long that is after the object's last status write
    checked: float  # up to when it has been followed
    disturbed: bool = False
    over: float = FOREVER  # when the controller did its part, or no longer had to


class Handover:
    def __init__(self) -> None:
        self.excuses: Book = {}
        self._foreseen: dict[Key, _Foreseen] = {}

    def cut(self, whole: History, rest: History, before: float, look: Look) -> None:
        """`rest` is what is left of `whole`, which the look was at: all from `before` on."""
        whole = whole._replace(records=[r for r in whole.records if not isinstance(r, End)])
        self._foreseen = {key: one for key, one in self._foreseen.items() if one.over == FOREVER}
        horizon, earlier = look.end + HORIZON, self.excuses
        silent = Case(Replay(whole, horizon))
        self.excuses = _excuses(whole, silent, earlier, before, look)

        found = {key_of(f) for f in look.weighed.findings if _is_new(f) and look.is_open(f)}
        coming = _lasting_failures(silent, earlier, look.end)
        coming = {k: f for k, f in coming.items() if k not in found and k not in self._foreseen}
        if not coming:
            return
        kept = _lasting_failures(Case(Replay(rest, horizon)), self.excuses, look.end)
        for key, finding in coming.items():
            if key in kept and _deadline(kept[key]) < _deadline(finding) + PRECISION:
                continue
            owner = _workload(silent, finding)
            due = _first_failure(whole, earlier, finding, look.end)
            written = max([owner.born, *status_writes(owner, silent.replay)])
            self._foreseen[key] = _Foreseen(finding, due, due - written, look.end)

    def with_foreseen(self, case: Case, health: Health, findings: list[Finding]) -> list[Finding]:
        """A window's own findings, and those that were foreseen and have come true."""
        for key, one in list(self._foreseen.items()):
            if one.over == FOREVER:
                _follow(one, case)
            if one.over <= one.due:
                del self._foreseen[key]
            elif one.due < case.replay.end:
                foreseen = _as_it_stands(one, case, health)
                same = [f for f in findings if key_of(f) == key and f.overlaps(foreseen)]
                if all(gravity(f) < gravity(foreseen) for f in same):
                    findings = [*(f for f in findings if f not in same), foreseen]
        return findings


def _is_new(finding: Finding) -> bool:
    return finding.standing.name == "new"


def _workload(case: Case, finding: Finding) -> Life[Any]:
    return case.replay.lives[finding.uid]


def _excuses(whole: History, silent: Case, earlier: Book, before: float, look: Look) -> Book:
    changes = silent.replay.changes
    moment = max([look.end, *(change.t for change in changes[-1:])]) + PRECISION
    version = max((change.object.version for change in changes), default=0) + 1
    present = [life.last for life in silent.replay.of_kind(Workload) if life.gone == FOREVER]

    def after(writes: list[Workload]) -> Replay:
        seen = (Seen(moment, "watch", replace(w, version=version)) for w in writes)
        return Replay(whole._replace(records=[*whole.records, *seen]), silent.replay.end)

    # No rule reads the added field. It only makes the status differ from the one before.
    written = [replace(w, status=w.status | {"written": 1}) for w in present]
    replays = (silent.replay, after(present), after(written))
    used = {
        (bug, finding.uid)
        for finding in look.weighed.findings
        if RULES[finding.rule].sort in (Sort.STEP, Sort.FACT) and not look.is_open(finding)
        for bug in finding.standing.bugs
    }
    book: Book = {}
    for era in eras(silent.replay):
        for release in era.releases if era.end > before else ():
            cases = [Case(replay.as_release(release)) for replay in replays]
            bugs = applicable(cases[0].replay)
            book |= open_excuses(Futures(look.end, *cases), bugs, earlier, before, used)
    return book


def _lasting_failures(case: Case, excuses: Book, after: float) -> dict[Key, Finding]:
    return {
        key_of(f): f
        for f in weigh(case, Health(case.replay), excuses).findings
        if _is_new(f) and RULES[f.rule].sort.lasts and f.end > after and case.workload(f.uid)
    }


def _deadline(finding: Finding) -> float:
    return finding.end - (finding.excess or 0)


def _first_failure(whole: History, excuses: Book, finding: Finding, cut: float) -> float:
    """That is its rule's deadline, unless an excuse or a doubt holds for longer."""

    def fails_by(t: float) -> bool:
        case = Case(Replay(whole, t))
        return key_of(finding) in _lasting_failures(
            case.only([_workload(case, finding)]), excuses, cut
        )

    low = max(_deadline(finding), cut)
    step = PRECISION
    while low + step < finding.end and not fails_by(low + step):
        low, step = low + step, step * 4
    high = low + step
    while high - low > PRECISION + TICK:
        middle = (low + high) / 2
        low, high = (low, middle) if fails_by(middle) else (middle, high)
    return low


def _follow(one: _Foreseen, case: Case) -> None:
    """Take in what has happened since the last look."""
    replay, since = case.replay, one.checked
    one.checked = replay.end
    if (owner := case.workload(one.finding.uid)) is None:
        one.over = since
        return
    if RULES[one.finding.rule].sort is Sort.STALL:
        one.over = _stall_over(case, owner, since)
    else:
        one.over = _error_over(one, case, owner, since)
    if one.finding.ending != "open" and one.finding.end <= replay.end:  # as it was foreseen to
        one.over = min(one.over, one.finding.end)
    upgraded = any(upgrade.t > since for upgrade in replay.records(Upgrade))
    if min(next_wake(case, owner, since), replay.end if upgraded else FOREVER) < min(
        one.due, one.over
    ):
        one.disturbed = True


def _stall_over(case: Case, owner: Life[Workload], since: float) -> float:
    """With a step, a new spec or a new obstacle, the window sees the start of any further wait."""
    replay = case.replay
    moments = [owner.deleted, *owner.state.map(lambda w: w and w.generation).times]
    for life in descendants(owner, replay):
        moments += life.state.map(lambda pod: pod and pod.active).times
    ends = [t for t in moments if t > since]
    # We hear of a refusal late, so its obstacle may begin before the last look.
    for obstacle in replay.remembered(obstacles, owner):
        if obstacle.lifted > since and obstacle.start > replay.start:
            ends.append(obstacle.start)
    if not ends and _owes(case, owner, since) and not _owes(case, owner, replay.end):
        ends.append(min(next_wake(case, owner, since), replay.end))
    return min(ends, default=FOREVER)


def _owes(case: Case, owner: Life[Workload], t: float) -> bool:
    return case.owed_step(owner, t) is not None


def _error_over(one: _Foreseen, case: Case, owner: Life[Workload], since: float) -> float:
    """It is over when the value changes, or when the window can tell what is true from now on."""
    finding, replay = one.finding, case.replay
    if (field := case.fields(owner).get(finding.field or "")) is None:
        return since
    over = field.reported.first(lambda said: said != finding.reported, since)
    true = field.truth.steps.at(replay.end + HORIZON)
    if true == UNDEFINED or not true.allows(finding.truth or 0):
        over = min(over, next_wake(case, owner, since), replay.end)
    # A controller that writes a status may have made progress, and then its wait begins again.
    for t in status_writes(owner, replay):
        if since < t < min(one.due, over):
            one.due = t + one.patience
    return over


def _as_it_stands(one: _Foreseen, case: Case, health: Health) -> Finding:
    end = min(one.over, case.replay.end)
    ending = "open" if one.over == FOREVER else "recovered"
    excess = end - one.due
    finding = replace(one.finding, seconds=end - one.finding.start, excess=excess, ending=ending)
    reason = _FORGOTTEN if one.disturbed else health.blind_during(case, finding)
    if not reason and (owner := case.workload(finding.uid)):
        slower = case.lags.with_measurements(health.measurements).of(owner)
        if slower.charged(one.due, end) <= TICK:
            reason = Reason(Code.DELAY, "the machine or the cluster may be to blame: it was slow")
    return replace(finding, standing=Standing("undecided", reason=reason)) if reason else finding
