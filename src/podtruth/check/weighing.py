"""Giving each finding its standing: new, known, a pitfall or undecided.

The rules are applied twice. The *strict* reading grants only the graces that are certain. The
*lenient* one also grants the delays that were measured, and is made only for the objects and rules
that have a finding. Both set their findings against the catalogue. Then:

| In the strict reading, it is | In the lenient one, it is | Its standing |
|---|---|---|
| explained by a pitfall | anything | pitfall |
| a write or a step that a bug explains | anything | known |
| lateness that a bug explains | still there | known |
| lateness that a bug explains | gone | undecided; known if that bug is confirmed on the object |
| not explained | still not explained | new |
| not explained | gone, or explained | undecided |

So a measured delay can only make a finding undecided. It never clears one, and it never helps an
excuse to cover one.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from podtruth.check.blame import blamed
from podtruth.check.case import Case
from podtruth.check.coverage import Item, given_up, judged_items, unjudged_items
from podtruth.check.eras import Era, eras
from podtruth.check.finding import Finding, Standing
from podtruth.check.health import Health
from podtruth.check.known.accounts import Accounts, applicable
from podtruth.check.known.carrying import FORGOTTEN, Book
from podtruth.check.questions import open_questions
from podtruth.check.reasons import Code, Reason
from podtruth.check.result import Granted
from podtruth.check.rule import Sort
from podtruth.check.rules import RULES, apply_rules, in_order
from podtruth.history.records import Backlog
from podtruth.model.lag import Cause
from podtruth.text import duration

_MILDEST_FIRST = ("pitfall", "known", "undecided", "new")
_BACKLOG = Reason(Code.BACKLOG, "its controller had a backlog")
_UNSEEN_BACKLOG = Reason(
    Code.UNSEEN_BACKLOG,
    "a backlog in another namespace could explain a late value, and this account may not look "
    "there",
)


class Weighed(NamedTuple):
    findings: list[Finding]
    items: dict[str, Item]  # what was and was not judged
    backlogs: list[Backlog]  # those that left findings undecided
    questions: list[str]  # wrong values that a watch did not follow for long enough
    graces: list[Granted]  # the long ones


def weigh(case: Case, health: Health, carried: Book | None = None) -> Weighed:
    """`carried` are the excuses whose causes lie before this history, in a watch's earlier part."""
    weighed = Weighed([], dict(unjudged_items(case)), [], [], [])
    findings: list[Finding] = []
    for era in (all_eras := eras(case.replay)):
        readings = []
        for release in era.releases:
            reading = case
            if len(all_eras) > 1:
                reading = Case(case.replay.as_release(release), (era.start, era.end))
                reading = reading.only(case.subjects, covers_history=case.covers_history)
            weighed.questions.clear()  # only the last release can have any left
            found = _Scales(reading, health, weighed, carried or {}).findings()
            readings.append([finding for finding in found if _belongs(finding, era)])
        findings = _joined(findings, _agreed(*readings))
    weighed.findings.extend(_restated(finding, findings) for finding in in_order(findings))
    return weighed


class _Scales:
    """For one release. It adds all but its findings to `weighed`."""

    def __init__(self, case: Case, health: Health, weighed: Weighed, carried: Book) -> None:
        self._case, self._health, self._weighed, self._carried = case, health, weighed, carried
        self._bugs = applicable(case.replay)
        self._lenient_lags = case.lags.with_measurements(health.measurements)

    def findings(self) -> list[Finding]:
        weighed, findings = self._weighed, list[Finding]()
        for part in self._case.parts():
            found, unjudged = apply_rules(part)
            weighed.items.update(judged_items(part))
            weighed.items.update(given_up(unjudged))
            weighed.questions.extend(open_questions(part, found))
            weighed.graces.extend(_long_graces(part))
            findings += self._weigh(part, found) if found else ()
        return _confirmed(findings)

    def _weigh(self, part: Case, found: list[Finding]) -> list[Finding]:
        accounts, lives = Accounts(part, self._bugs, self._carried), part.replay.lives
        strict = [replace(finding, standing=accounts.explain(finding)) for finding in found]

        suspects = [lives[uid] for uid in dict.fromkeys(f.uid for f in found) if uid in lives]
        slower = part.only(suspects, covers_history=part.covers_history)
        slower = slower.with_lags(self._lenient_lags)
        accounts, lenient = Accounts(slower, self._bugs, self._carried), defaultdict(list)
        for finding in apply_rules(slower, {finding.rule for finding in found})[0]:
            lenient[finding.topic].append(replace(finding, standing=accounts.explain(finding)))

        def standing(finding: Finding) -> Standing:
            if reason := self._health.blind_during(part, finding):
                return Standing("undecided", reason=reason)
            left = [one.standing for one in lenient[finding.topic] if one.overlaps(finding)]
            name = finding.standing.name
            if name == "new":
                stands = any(one.name == "new" for one in left)
            else:  # slowness alone makes things late, but the bug predicts this very step
                stands = name != "known" or bool(left) or not RULES[finding.rule].sort.lasts
            if stands:
                return finding.standing
            return replace(finding.standing, name="undecided", reason=self._blame(slower, finding))

        return [
            blamed(part, replace(f, standing=standing(f)), lasts=RULES[f.rule].sort.lasts)
            for f in strict
        ]

    def _blame(self, slower: Case, finding: Finding) -> Reason:
        """Which measured delay took a finding away."""
        owner, sort = slower.replay.lives[finding.uid], RULES[finding.rule].sort
        lags = [slower.lag(owner, finding.field)]
        if workload := slower.workload(owner.uid):
            lags.append(slower.lags.with_timers(workload))
        if owner.deleted <= finding.end:
            lags.append(slower.lags.of_collector(owner))
        seconds: dict[Cause, float] = defaultdict(float)
        for lag in lags:
            since = finding.start if sort.lasts else lag.oldest_view(finding.start)
            until = finding.start if sort is Sort.WRITE else finding.end
            for cause, given in lag.given(since, until).items():
                seconds[cause] = max(seconds[cause], given if cause.measured else 0)
            for grace in lag.graces:
                if grace.cause is Cause.BACKLOG and grace.start < until and since < grace.end:
                    behind = self._health.measurements.backlogs[grace.controller]
                    self._weighed.backlogs.extend(b for b in behind if b.since == grace.start)
        if seconds[Cause.BACKLOG]:
            return _BACKLOG
        if seconds[Cause.UNSEEN_BACKLOG]:
            return _UNSEEN_BACKLOG
        text = f"{duration(sum(seconds.values()))} of delay was measured"
        if finding.excess:
            text = f"the allowed lag was exceeded by {duration(finding.excess)}, and {text}"
        return Reason(Code.DELAY, f"the machine or the cluster may be to blame: {text}")


def _long_graces(part: Case) -> Iterable[Granted]:
    for owner in part.workloads:
        lag = part.lag(owner)
        for grace in lag.graces:
            start, end = max(grace.start, owner.born), min(grace.end, owner.gone, part.replay.end)
            seconds = min(end - start, grace.bound)
            if grace.cause is not Cause.OTHER_RELEASE and lag.bare.is_late(start, start + seconds):
                subject = owner.label
                yield Granted(subject, grace.cause.value, round(start, 1), round(end - start, 1))


def _confirmed(findings: list[Finding]) -> list[Finding]:
    """If a bug is confirmed on an object, treat its undecided findings there as that bug.

    These are the ones that it explains in full with no help from any delay. They are that bug or
    they are nothing, and the verdict is the same either way. That does not hold where a watch has
    forgotten the cause: such a finding may be a new one.
    """
    confirmed = {(f.uid, f.bug) for f in findings if f.standing.name == "known"}
    return [
        replace(f, standing=replace(f.standing, name="known", reason=None))
        if f.standing.name == "undecided"
        and (f.uid, f.bug) in confirmed
        and f.standing.reason != FORGOTTEN
        else f
        for f in findings
    ]


def gravity(finding: Finding) -> int:
    return _MILDEST_FIRST.index(finding.standing.name)


def _belongs(finding: Finding, era: Era) -> bool:
    last = finding.end if RULES[finding.rule].sort.lasts else finding.start
    return finding.start < era.end and last >= era.start


def _is_same(one: Finding, other: Finding) -> bool:
    return one.topic == other.topic and one.overlaps(other)


def _agreed(first: list[Finding], *others: list[Finding]) -> list[Finding]:
    """Where any of several releases may have run, a finding must stand under each of them."""
    agreed = []
    for finding in first:
        same = [[one for one in other if _is_same(one, finding)] for other in others]
        if all(same):
            agreed.append(min([finding, *(max(some, key=gravity) for some in same)], key=gravity))
    return agreed


def _joined(earlier: list[Finding], later: list[Finding]) -> list[Finding]:
    """A finding that lasts through an upgrade is one, and has the graver of its two standings."""
    joined = list(earlier)
    for finding in later:
        index = next((i for i, one in enumerate(earlier) if _is_same(one, finding)), None)
        if index is None:
            joined.append(finding)
        else:
            joined[index] = max(joined[index], finding, key=gravity)
    return joined


def _restated(finding: Finding, findings: list[Finding]) -> Finding:
    """One that says just what another does shares its standing, unless only it is in doubt."""
    restates = RULES[finding.rule].restates
    other = next((one for one in findings if restates(finding, one)), None) if restates else None
    if other is None or (other.standing.name == "new" and finding.standing.name == "undecided"):
        return finding
    return replace(finding, standing=other.standing)
