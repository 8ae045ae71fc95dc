"""Setting findings against excuses. A finding is known only if they cover all of it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from podtruth.history.objects import Object
from podtruth.history.replay import TICK, Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine, overlap, without_repeats
from podtruth.kinds import KINDS
from podtruth.known.catalogue import catalogue
from podtruth.known.entry import Bug, Direction, Excuse, Symptom
from podtruth.known.own import own_entries
from podtruth.rules import RULES, stale
from podtruth.rules.case import Case, Field
from podtruth.rules.finding import Finding
from podtruth.rules.views import last_justified
from podtruth.truth.counting import Between, Truth

# A write that mixes caches is tried against this many of the values that it may have meant.
_MEANT = 5
_PREFERENCE = {"by-design": 0, "reported": 1, "unreported": 2}


class Explanation(NamedTuple):
    bugs: tuple[Bug, ...]  # all that it takes
    doubt: str = ""


def applicable(replay: Replay) -> list[Bug]:
    """The bugs of this history's version and feature gates."""
    own = own_entries(replay.header.known, "The history's `known`")
    return [bug for bug in (*catalogue(), *own) if bug.applies(replay)]


class Accounts:
    """Give it a case's findings in order of time, since they use their excuses up."""

    def __init__(self, case: Case, bugs: Sequence[Bug]) -> None:
        self._case = case
        self._bugs = sorted(bugs, key=lambda bug: _PREFERENCE[bug.status])
        self._found: dict[tuple[Bug, str], list[Excuse]] = {}
        self._left_over: dict[object, list[Finding]] = {}
        self._spent: Counter[object] = Counter()

    def explain(self, finding: Finding, delay: float) -> Explanation | None:
        """`delay` is how much of it the machine's slowness may account for."""
        if (owner := self._case.replay.lives.get(finding.uid)) is None:
            return None
        fitting = [bug for bug in self._bugs if self._fits(bug, finding, delay)]
        caused = [bug for bug in fitting if self._touches(bug, owner, finding)]
        doubts = [e.doubt for bug in caused for e in self._excuses(bug, owner) if e.doubt]
        for doubt in ("", *doubts[:1]):
            if bugs := self._fewest(caused, owner, finding, delay, bool(doubt)):
                if not finding.about_a_value:
                    self._spent += self._charge(bugs, owner, finding) or Counter()
                return Explanation(bugs, doubt)
            if capped := next((bug for bug in fitting if not bug.excuses), None):
                return Explanation((capped,))
        return None

    def _fits(self, bug: Bug, finding: Finding, delay: float) -> bool:
        # On a ramp, one finding spans many late values: a cap is on the latest of them.
        lag = finding.seconds
        if finding.rule == "stale" and finding.excess is not None:
            lag = finding.excess + self._case.lag(finding.uid, finding.field)
        # One stretch of error may be too low at first and too high later, by two bugs.
        either = finding.rule == "stale" and bug.excuses
        return any(
            self._is_about(s, finding)
            and (either or s.direction == finding.direction)
            and (s.max_size is None or finding.size <= s.max_size)
            and lag <= (s.max_seconds or FOREVER) + delay
            for s in bug.symptoms
        )

    def _is_about(self, symptom: Symptom, f: Finding) -> bool:
        kind = KINDS.get(f.key)
        names = (f.field, kind.stands_for(f.field) if kind and f.field else f.field)
        return symptom[:2] == (f.rule, f.key) and symptom.field in names

    def _touches(self, bug: Bug, owner: Life[Object], f: Finding) -> bool:
        """Or else a slow moment would be put down to a cause at some other time."""
        directions = ("low", "high") if f.rule == "stale" else (f.direction,)
        excuses = (e for direction in directions for e in self._for(bug, owner, f, direction))
        return any(e.start <= f.end + TICK and e.end >= f.start - TICK for e in excuses)

    def _fewest(
        self, bugs: list[Bug], owner: Life[Object], finding: Finding, delay: float, doubtful: bool
    ) -> tuple[Bug, ...]:
        """One bug if one will do, and else those whose excuses must be added up."""

        def enough(some: Sequence[Bug]) -> bool:
            return bool(some) and self._cover(some, owner, finding, delay, doubtful)

        if not enough(bugs):
            return ()
        if single := next((bug for bug in bugs if enough([bug])), None):
            return (single,)
        for bug in reversed(bugs):
            if enough(others := [other for other in bugs if other is not bug]):
                bugs = others
        return tuple(sorted(bugs, key=lambda bug: bug.pitfall))

    def _cover(
        self, bugs: Sequence[Bug], owner: Life[Object], f: Finding, delay: float, doubtful: bool
    ) -> bool:
        case = self._case
        if RULES[f.rule].lasts:
            excuses = (e for bug in bugs for e in self._for(bug, owner, f, f.direction))
            excused = _slack([e for e in excuses if doubtful or not e.doubt])
            idle = sum(b - a for a, b, n in excused.pieces(f.start, f.end) if not n)
            more = max(0, delay - self._hindered(owner, f))
            return idle <= f.seconds - (f.excess or 0) + more
        if not f.about_a_value:
            return self._charge(bugs, owner, f) is not None
        workload = case.workload(f.uid)
        assert workload
        field = case.fields(workload)[f.field or ""]
        if f.rule == "invented":
            excuses = (e for bug in bugs for e in self._for(bug, owner, f, f.direction))
            room = _slack([e for e in excuses if doubtful or not e.doubt]).at(f.start)
            return self._meant_something_true(field, f, room)
        key = (f.uid, f.field, doubtful, *bugs)
        if key not in self._left_over:
            widened = self._widened(field, bugs, f, doubtful)
            self._left_over[key] = list(stale.check_field(case, widened))
        return all(
            (left.excess or 0) <= max(0, delay - self._hindered(owner, left))
            for left in self._left_over[key]
            if left.start < f.end and left.end > f.start
        )

    def _hindered(self, owner: Life[Object], f: Finding) -> float:
        """The time that faults took during a finding, which its excess already allows for."""
        return overlap(self._case.hindrances(owner), f.start, f.end)

    def _widened(self, field: Field, bugs: Sequence[Bug], f: Finding, doubtful: bool) -> Field:
        """The field, with a truth that accepts whatever the bugs excuse."""

        def room(direction: Direction) -> Steps[int]:
            excuses = (e for bug in bugs for e in self._for(bug, field.owner, f, direction))
            return _slack([e for e in excuses if doubtful or not e.doubt])

        def widen(true: Between, low: int, high: int) -> Between:
            return Between(max(true.low - low, min(true.low, 0)), true.high + high)

        steps = combine(widen, field.truth.steps, room("low"), room("high"))
        return Field(field.kind, field.owner, field.name, Truth(steps, "", reported=field.reported))

    def _meant_something_true(self, field: Field, f: Finding, room: int) -> bool:
        said, horizon = f.reported or 0, f.start - self._case.replay.budget
        if said < 0:
            return False
        meant = range(said + 1, said + room + 1)
        if f.direction != "low":
            meant = range(said - 1, said - room - 1, -1)
        recent = field.truth.steps.during(horizon, f.start)
        return any(true.nearest(said) in meant for true in recent) or any(
            last_justified(self._case, field, value, f.start) >= horizon for value in meant[:_MEANT]
        )

    def _charge(
        self, bugs: Sequence[Bug], owner: Life[Object], f: Finding
    ) -> Counter[object] | None:
        """What a wrong step takes from each excuse; None if they do not have that much left."""
        owed, charge = max(f.size, 1), Counter[object]()
        for bug in bugs:
            for index, excuse in enumerate(self._for(bug, owner, f, f.direction)):
                timely = excuse.start - TICK / 2 <= f.at <= excuse.end + TICK / 2
                if timely and (not (f.pod and excuse.about) or excuse.about == f.pod):
                    key = (bug, f.uid, f.rule, f.field, index)
                    charge[key] = min(owed, excuse.amount - self._spent[key])
                    owed -= charge[key]
        return None if owed else charge

    def _for(
        self, bug: Bug, owner: Life[Object], f: Finding, direction: str | None
    ) -> Iterator[Excuse]:
        if any(self._is_about(s, f) and s.direction == direction for s in bug.symptoms):
            for excuse in self._excuses(bug, owner):
                fits = excuse.field in (None, f.field or "") and excuse.rule in ("", f.rule)
                if fits and excuse.direction in (None, direction):
                    yield excuse

    def _excuses(self, bug: Bug, owner: Life[Object]) -> list[Excuse]:
        if (bug, owner.uid) not in self._found:
            found = bug.excuses(self._case, owner) if bug.excuses else ()
            self._found[bug, owner.uid] = [e for e in found if e.amount > 0 and e.start <= e.end]
        return self._found[bug, owner.uid]


def _slack(excuses: Sequence[Excuse]) -> Steps[int]:
    """The sum of the excuses in force. Of those about one thing, only the largest counts."""
    edges = [
        (t, sign, excuse.about or index, excuse.amount)
        for index, excuse in enumerate(excuses)
        for t, sign in ((excuse.start, 1), (excuse.end + TICK / 4, -1))
        if t < FOREVER
    ]
    amounts: dict[object, Counter[int]] = defaultdict(Counter)
    totals, total = {-FOREVER: 0}, 0
    for t, sign, about, amount in sorted(edges, key=itemgetter(0)):
        held = amounts[about]
        total -= max(held, default=0)
        held[amount] += sign
        if not held[amount]:
            del held[amount]
        totals[t] = total = total + max(held, default=0)
    return without_repeats(list(totals), list(totals.values()))
