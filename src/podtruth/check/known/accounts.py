"""Setting findings against excuses. A finding is known only if they cover all of it.

What covering means depends on the sort of rule:

- A wrong *value*: the truth is widened, moment by moment, by the excuses in force, and the rule is
  applied again. Nothing may be left. So an error that is larger than its cause explains is new, and
  so is one that outlasts its excuse by more than the allowed lag.
- A wrong *write*: some value within the excused amount of what was written must be justified.
- A *stall*: the time that no excuse covers must be no more than the rule allows anyway.
- A wrong *step*: it takes one from an excuse that is in force, so one cause explains one step.

No delay is passed in. A slower controller is a case with other graces, and has accounts of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter

from podtruth.check.case import Case, Field
from podtruth.check.finding import Finding, Standing
from podtruth.check.known.carrying import Book, excuses_of
from podtruth.check.known.catalogue import catalogue
from podtruth.check.known.entry import Bug, Excuse, Symptom
from podtruth.check.known.own import own_entries
from podtruth.check.reasons import Reason
from podtruth.check.rule import Sort
from podtruth.check.rules import RULES, stale
from podtruth.check.views import is_justified
from podtruth.history.objects import Object
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, TICK, Steps, combine, without_repeats
from podtruth.model.counting import Between, Truth
from podtruth.model.kinds import KINDS

# A write that mixes caches is tried against this many of the values that it may have meant.
_MEANT = 5
_PREFERENCE = {"by-design": 0, "reported": 1, "unreported": 2}


def applicable(replay: Replay) -> list[Bug]:
    """The bugs of this history's version and feature gates."""
    own = own_entries(replay.header.known, "The history's `known`")
    return [bug for bug in (*catalogue(), *own) if bug.applies(replay)]


class Accounts:
    """Give it a case's findings in order of time, since they use their excuses up."""

    def __init__(self, case: Case, bugs: Sequence[Bug], carried: Book | None = None) -> None:
        self._case, self._carried = case, carried or {}
        self._bugs = sorted(bugs, key=lambda bug: _PREFERENCE[bug.status])
        self._found: dict[tuple[Bug, str], list[Excuse]] = {}
        self._left_over: dict[object, list[Finding]] = {}
        self._spent: Counter[object] = Counter()

    def explain(self, finding: Finding) -> Standing:
        if (owner := self._case.replay.lives.get(finding.uid)) is None:
            return Standing()
        fitting = [bug for bug in self._bugs if self._fits(bug, owner, finding)]
        caused = [bug for bug in fitting if self._touches(bug, owner, finding)]
        doubts = [e.doubt for bug in caused for e in self._excuses(bug, owner) if e.doubt]
        for doubt in (None, *doubts[:1]):
            if bugs := self._fewest(caused, owner, finding, doubtful=bool(doubt)):
                if RULES[finding.rule].sort in (Sort.STEP, Sort.FACT):
                    self._spent += self._charge(bugs, owner, finding) or Counter()
                return _standing(bugs, doubt)
            if capped := next((bug for bug in fitting if not bug.excuses), None):
                return _standing((capped,), None)
        return Standing()

    def _fits(self, bug: Bug, owner: Life[Object], finding: Finding) -> bool:
        value = RULES[finding.rule].sort is Sort.VALUE

        def within(seconds: float) -> bool:
            lag = self._case.lag(owner, finding.field)
            if value:  # on a ramp, one finding spans many late values: the cap is on the latest
                return (finding.excess or 0) <= lag.bare.excess(0, seconds)
            return lag.charged(finding.start, finding.end) <= seconds

        # One stretch of error may be too low at first and too high later, by two bugs.
        either = value and bug.excuses
        return any(
            self._is_about(s, finding)
            and (either or s.direction == finding.direction)
            and (s.max_size is None or finding.size <= s.max_size)
            and (s.max_seconds is None or within(s.max_seconds))
            for s in bug.symptoms
        )

    def _is_about(self, symptom: Symptom, f: Finding) -> bool:
        kind = KINDS.get(f.key)
        names = (f.field, kind.status.stands_for(f.field) if kind and f.field else f.field)
        return symptom[:2] == (f.rule, f.key) and symptom.field in names

    def _touches(self, bug: Bug, owner: Life[Object], f: Finding) -> bool:
        """Or else a slow moment would be put down to a cause at some other time."""
        directions = ("low", "high") if RULES[f.rule].sort is Sort.VALUE else (f.direction,)
        excuses = (e for direction in directions for e in self._for(bug, owner, f, direction))
        return any(e.start <= f.end + TICK and e.end >= f.start - TICK for e in excuses)

    def _fewest(
        self, bugs: list[Bug], owner: Life[Object], finding: Finding, *, doubtful: bool
    ) -> tuple[Bug, ...]:
        """One bug if one will do, and else those whose excuses must be added up."""

        def enough(some: Sequence[Bug]) -> bool:
            return bool(some) and self._cover(some, owner, finding, doubtful)

        if not enough(bugs):
            return ()
        if single := next((bug for bug in bugs if enough([bug])), None):
            return (single,)
        for bug in reversed(bugs):
            if enough(others := [other for other in bugs if other is not bug]):
                bugs = others
        return tuple(sorted(bugs, key=lambda bug: bug.pitfall))

    def _cover(self, bugs: Sequence[Bug], owner: Life[Object], f: Finding, doubtful: bool) -> bool:
        case, sort = self._case, RULES[f.rule].sort
        if sort is Sort.STALL:
            lag, excused = case.lag(owner), self._room(bugs, owner, f, f.direction, doubtful)
            idle = sum(lag.charged(a, b) for a, b, n in excused.pieces(f.start, f.end) if not n)
            return idle <= lag.charged(f.start, f.end) - (f.excess or 0)
        if not sort.is_about_a_value:
            return self._charge(bugs, owner, f) is not None
        workload = case.workload(f.uid)
        assert workload
        field = case.fields(workload)[f.field or ""]
        if sort is Sort.WRITE:
            room = self._room(bugs, owner, f, f.direction, doubtful).at(f.start)
            return self._meant_something_true(field, f, room)
        key = (f.uid, f.field, doubtful, *bugs)
        if key not in self._left_over:
            widened = self._widened(field, bugs, f, doubtful)
            self._left_over[key] = list(stale.check_field(case, widened))
        return not any(left.start < f.end and left.end > f.start for left in self._left_over[key])

    def _room(
        self, bugs: Sequence[Bug], owner: Life[Object], f: Finding, way: str | None, doubtful: bool
    ) -> Steps[int]:
        excuses = (excuse for bug in bugs for excuse in self._for(bug, owner, f, way))
        return _slack([excuse for excuse in excuses if doubtful or not excuse.doubt])

    def _widened(self, field: Field, bugs: Sequence[Bug], f: Finding, doubtful: bool) -> Field:
        """The field, with a truth that accepts whatever the bugs excuse."""

        def widen(true: Between, low: int, high: int) -> Between:
            return Between(max(true.low - low, min(true.low, 0)), true.high + high)

        rooms = (self._room(bugs, field.owner, f, way, doubtful) for way in ("low", "high"))
        steps = combine(widen, field.truth.steps, *rooms)
        return Field(field.kind, field.owner, field.name, Truth(steps, "", reported=field.reported))

    def _meant_something_true(self, field: Field, f: Finding, room: int) -> bool:
        said = f.reported or 0
        if said < 0:
            return False
        meant = range(said + 1, said + room + 1)
        if f.direction != "low":
            meant = range(said - 1, said - room - 1, -1)
        recent = self._case.lag(field.owner, field.name).views(field.truth.steps, f.start)
        return any(true.nearest(said) in meant for true in recent) or any(
            is_justified(self._case, field, value, f.start) for value in meant[:_MEANT]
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
            self._found[bug, owner.uid] = excuses_of(bug, self._case, owner, self._carried)
        return self._found[bug, owner.uid]


def _standing(bugs: Sequence[Bug], doubt: Reason | None) -> Standing:
    ids, link = tuple(bug.id for bug in bugs), bugs[0].link
    if doubt:
        return Standing("undecided", ids, link, doubt)
    return Standing("pitfall" if all(bug.pitfall for bug in bugs) else "known", ids, link)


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
