"""Giving each finding its standing: in doubt, known, a pitfall, or new."""

import math
from typing import Any, NamedTuple

from msgspec.structs import replace

from podtruth.history.records import Backlog
from podtruth.history.replay import TICK
from podtruth.judging.coverage import Item, judged_items, unjudged_items
from podtruth.judging.faults import extra_lag, left_by
from podtruth.judging.health import Health
from podtruth.judging.questions import open_questions
from podtruth.judging.upgrades import across_versions
from podtruth.known.accounts import Accounts, Explanation, applicable
from podtruth.known.entry import Bug
from podtruth.rules import RULES, find_by_part, in_order
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding, duration

# A smaller delay than this is what a healthy machine shows.
NOTABLE_DELAY = 0.25
BEHIND = "its controller had a backlog"


class Weighed(NamedTuple):
    findings: list[Finding]
    items: dict[str, Item]  # what was and was not judged, by UID
    backlogs: list[Backlog]  # those that put findings in doubt
    questions: list[str]  # wrong values that a watch did not follow for long enough


def weigh(case: Case, health: Health) -> Weighed:
    weighed = Weighed([], dict(unjudged_items(case)), [], [])

    def under_one_version(one: Case) -> list[Finding]:
        bugs = applicable(one.replay)
        findings: list[Finding] = []
        for part, found in find_by_part(one):
            scales = _Scales(part, health, bugs, weighed.backlogs)
            findings += map(scales.weigh, filter(scales.outlasts_faults, found))
            weighed.items.update(judged_items(part))
            weighed.questions.extend(open_questions(part, found))
        return _settled(in_order(findings))

    findings = across_versions(case, under_one_version)
    stale = [finding for finding in findings if finding.rule == "stale"]
    weighed.findings.extend(_restated(finding, stale) for finding in findings)
    return weighed


class _Scales:
    def __init__(self, case: Case, health: Health, bugs: list[Bug], behind: list[Backlog]) -> None:
        self._case, self._health, self._bugs, self._behind = case, health, bugs, behind
        self._accounts = Accounts(case, bugs)
        self._slower: dict[tuple[str, str, float], list[Finding]] = {}

    def outlasts_faults(self, finding: Finding) -> bool:
        seconds = extra_lag(self._case, finding)
        return not seconds or bool(left_by(self._case, finding, seconds))

    def weigh(self, finding: Finding) -> Finding:
        health, rule = self._health, RULES[finding.rule]
        exact = rule.exact or (finding.rule == "claim" and finding.truth is None)
        inexact = exact and health.inexact(finding.start + self._case.replay.budget)
        if doubt := health.blind_during(finding) or inexact:
            return replace(finding, doubt=doubt)
        delay = health.delay(finding)
        held_up = delay.seconds + extra_lag(self._case, finding)
        finding = _explained(finding, self._accounts.explain(finding, held_up))
        innocent = finding.excess is not None and finding.excess <= delay.seconds
        if not (innocent or finding.bug or rule.whole) and delay.seconds > NOTABLE_DELAY:
            again = self._as_if_slower(finding, delay.seconds)
            innocent = not again
            if again and all(one.bug for one in again):
                finding = replace(finding, **_standing(again[0]))
        if not innocent:
            return finding
        if delay.backlogs:
            self._behind += (backlog for backlog in delay.backlogs if backlog not in self._behind)
            return replace(finding, doubt=BEHIND)
        overdue = f"the allowed lag was exceeded by {duration(finding.excess or 0)}, and "
        overdue *= bool(finding.excess)
        slow = f"{overdue}{duration(delay.seconds)} of delay was measured"
        return replace(finding, doubt=f"the machine or the cluster may be to blame: {slow}")

    def _as_if_slower(self, finding: Finding, delay: float) -> list[Finding]:
        """What is left of it for a controller whose every cache was older by the measured delay.

        Several old views make values and steps that no one moment would have.
        """
        replay, owner = self._case.replay, self._case.workload(finding.uid)
        lag = replay.budget + math.floor(delay / NOTABLE_DELAY) * NOTABLE_DELAY
        if (key := (finding.uid, finding.rule, lag)) not in self._slower:
            case = self._case.only([owner] if owner else [], replay.with_budget(lag))
            accounts = Accounts(case, self._bugs)
            found = in_order(RULES[finding.rule].check(case))
            self._slower[key] = [_explained(f, accounts.explain(f, 0)) for f in found]
        return [
            f for f in self._slower[key] if (f.field, f.start) == (finding.field, finding.start)
        ]


def _explained(finding: Finding, explanation: Explanation | None) -> Finding:
    if explanation is None:
        return finding
    first, *others = explanation.bugs
    also = tuple(bug.id for bug in others)
    return replace(
        finding, known=first.link, bug=first.id, also=also, doubt=explanation.doubt or None
    )


def _standing(finding: Finding) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in ("known", "bug", "also", "doubt")}


def _settled(findings: list[Finding]) -> list[Finding]:
    """Once a bug is established, it decides nothing if a lesser sign of it was that or delay."""
    established = {(f.uid, f.bug) for f in findings if f.bug and not f.doubt}
    return [replace(f, doubt=None) if (f.uid, f.bug) in established else f for f in findings]


def _restated(claim: Finding, stale: list[Finding]) -> Finding:
    """A broken claim that says just what a `stale` finding says shares that finding's standing."""
    for other in stale if claim.rule == "claim" and claim.uid else ():
        if (
            (other.uid, other.field, other.direction) == (claim.uid, claim.field, claim.direction)
            and claim.size <= other.size
            and other.start <= claim.at
            and claim.end <= other.end + TICK
        ):
            doubt = other.doubt or (None if other.known else claim.doubt)
            return replace(claim, **_standing(other) | {"doubt": doubt})
    return claim
