"""The verdict on a history, from its weighed findings, its health and what it covers."""

from collections.abc import Iterable
from operator import attrgetter

from msgspec.structs import replace

from podtruth.history.records import (
    Abort,
    Backlog,
    Crash,
    Header,
    History,
    Injected,
    Note,
    Upgrade,
    Wait,
)
from podtruth.history.replay import Replay
from podtruth.judging.backlog import describe
from podtruth.judging.coverage import Coverage
from podtruth.judging.health import Health
from podtruth.judging.polling import Polling
from podtruth.judging.questions import unanswered
from podtruth.judging.result import ScenarioResult, Verdict
from podtruth.judging.weighing import BEHIND, Weighed, weigh
from podtruth.known.accounts import applicable
from podtruth.known.catalogue import catalogue
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.rules.progress import unmet
from podtruth.text import counted


def judge(history: History) -> ScenarioResult:
    return judge_case(Case(Replay(history)))


def judge_case(case: Case) -> ScenarioResult:
    health, coverage = Health(case.replay), Coverage()
    weighed = weigh(case, health)
    for item in weighed.items.values():
        coverage.add(item)
    return conclude(case, weighed, coverage, doubts(case.replay, health))


def conclude(
    case: Case, weighed: Weighed, coverage: Coverage, blind: Iterable[str]
) -> ScenarioResult:
    """A watch gathers the last three over many cases, and gives the last of those."""
    replay = case.replay
    pitfall_ids = by_design(replay)
    polling, findings, undecided, pitfalls = Polling(replay), [], [], []
    for f in weighed.findings:
        f = _with_injected(case, replace(as_told(f, replay.header), polled=polling.saw(f)))
        if f.bug in pitfall_ids:
            pitfalls.append(replace(f, doubt=None))
        elif not f.doubt:
            findings.append(f)
        elif f.doubt != BEHIND:  # which is said once, with its size
            undecided.append(replace(f, known=None, bug=None, also=()))

    reasons = [
        *blind,
        *coverage.doubts(case, bool(findings)),
        *(f.doubt for f in undecided if f.doubt),
    ]
    if late := sum(f.doubt == BEHIND for f in weighed.findings):
        sizes = "; ".join(map(describe, _largest(weighed.backlogs)))
        reasons.append(f"a backlog leaves {counted(late, 'late value')} undecided: {sizes}")
    reasons += unanswered(list(dict.fromkeys(weighed.questions)), replay.budget)
    skips = [abort.reason for abort in replay.records(Abort) if abort.cause == "skip"]
    verdict: Verdict
    if any(finding.known is None for finding in findings):
        verdict = "fail"
    elif reasons:
        verdict = "inconclusive"
    elif findings:
        verdict = "known"
    else:
        verdict = "skipped" if skips else "pass"

    return ScenarioResult(
        id=replay.header.scenario,
        verdict=verdict,
        seconds=round(replay.end, 1),
        findings=tuple(findings),
        undecided=tuple(undecided),
        pitfalls=tuple(pitfalls),
        reasons=tuple(dict.fromkeys(reasons + skips)),
        warnings=()
        if reasons or skips
        else _absent_bugs(replay.as_upgraded(), findings + pitfalls),
        notes=tuple(_notes(replay)),
        judged=coverage.judged(),
        not_judged=coverage.not_judged(case),
    )


def _with_injected(case: Case, finding: Finding) -> Finding:
    timed = case.meaning(finding.uid, finding.field).timed or finding.field is None
    given = case.replay.records(Injected)
    needed = tuple(i.setting for i in given if i.t <= finding.end and (timed or not i.timed))
    if not needed:
        return finding
    text = f"{finding.message}; it needs {' and '.join(needed)}, which podtruth injected"
    return replace(finding, injected=needed, message=text)


def by_design(replay: Replay) -> set[str]:
    return {bug.id for bug in (*catalogue(), *applicable(replay)) if bug.pitfall}


def as_told(finding: Finding, header: Header) -> Finding:
    place = "" if header.namespace else f"{finding.namespace}: "
    seconds = round(max(finding.seconds, 0), 6)
    return replace(finding, message=place + finding.message, seconds=seconds)


def doubts(replay: Replay, health: Health) -> list[str]:
    """Why a history cannot pass, whatever its findings."""
    found = [abort.reason for abort in replay.records(Abort) if abort.cause == "error"]
    found += [_in_vain(wait, why.reason) for wait, why in unmet(replay) if not why.controller]
    found += [
        "the controller manager crashed while several scenarios ran"
        for crash in replay.records(Crash)
        if not crash.alone
    ]
    found += [blind.reason for blind in health.blindness]
    if (inexact := health.inexact()) and not any(blind.kind for blind in health.blindness):
        found.append(f"the rules that need every write could not be applied: {inexact}")
    return found


def _in_vain(wait: Wait, reason: str) -> str:
    if wait.t - wait.since < 0.5:  # a condition that it required, with no wait
        return f"the scenario needed {wait.what}, and did not get that"
    outcome = reason if reason.startswith("found ") else f"gave up: {reason}".rstrip(": ")
    return f"the scenario needed {wait.what}, and after {wait.t - wait.since:.0f} s it {outcome}"


def _largest(backlogs: list[Backlog]) -> Iterable[Backlog]:
    return {b.controller: b for b in sorted(backlogs, key=attrgetter("longest"))}.values()


def _notes(replay: Replay) -> list[str]:
    notes = [note.text for note in replay.records(Note)]
    return notes + [
        f"the API server changed to {u.version} after {u.t:.0f} s" for u in replay.records(Upgrade)
    ]


def _absent_bugs(replay: Replay, findings: list[Finding]) -> tuple[str, ...]:
    if replay.records(Crash):  # it cut the scenario short
        return ()
    shown = {bug for finding in findings for bug in (finding.bug, *finding.also)}
    why = {
        True: "it is a race, so it does not show in every run",
        False: "either Kubernetes has fixed it, or the scenario no longer triggers it",
    }
    return tuple(
        f'"{bug.title}" is a known bug of {replay.version}, and did not show: '
        f"{why[bug.race]} ({bug.link})"
        for bug in {bug.id: bug for bug in applicable(replay)}.values()
        if bug.id in replay.header.reproduces and bug.id not in shown
    )
