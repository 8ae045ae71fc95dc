"""Weighing the findings of a history against its health and the catalogue."""

from bisect import bisect_left

from msgspec.structs import replace

from podtruth.history.records import (
    Abort,
    Crash,
    History,
    Note,
    Sample,
    Seen,
    Unwatched,
    Upgrade,
    Wait,
)
from podtruth.history.replay import TICK, Replay
from podtruth.judging.health import Health
from podtruth.judging.result import ScenarioResult, Verdict
from podtruth.judging.upgrades import across_versions
from podtruth.known.catalogue import applicable, explanation
from podtruth.rules import RULES, find
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding, duration


def judge(history: History) -> ScenarioResult:
    return judge_case(Case(Replay(history)))


def judge_case(case: Case) -> ScenarioResult:
    replay, health = case.replay, Health(case.replay)
    polling = _Polling(replay)
    weighed = across_versions(case, lambda one: _weigh_all(one, health))
    weighed = [replace(_restated(f, weighed), polled=polling.saw(f)) for f in weighed]
    if not replay.header.namespace:  # it covers them all
        weighed = [replace(f, message=f"{f.namespace}: {f.message}") for f in weighed]
    findings = tuple(_rounded(f) for f in weighed if not f.doubt)
    undecided = tuple(_rounded(f) for f in weighed if f.doubt)

    reasons = _doubts(case, health) + [f.doubt for f in undecided if f.doubt]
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
        findings=findings,
        undecided=undecided,
        reasons=tuple(dict.fromkeys(reasons + skips)),
        warnings=_absent_bugs(replay, findings) if not reasons and not skips else (),
        notes=tuple(_notes(case)),
    )


def _weigh_all(case: Case, health: Health) -> list[Finding]:
    weighed = [_weigh(case, health, finding) for finding in find(case)]
    # Once a bug is established, it decides nothing whether a lesser sign of it was that or delay.
    established = {(f.uid, f.bug) for f in weighed if f.bug and not f.doubt}
    weighed = [replace(f, doubt=None) if (f.uid, f.bug) in established else f for f in weighed]
    return [replace(f, known=None, bug=None) if f.doubt else f for f in weighed]


def _weigh(case: Case, health: Health, finding: Finding) -> Finding:
    delay = health.delay(finding)
    exact = RULES[finding.rule].exact or (finding.rule == "claim" and finding.truth is None)
    if doubt := (exact and health.inexact()) or health.blind_during(finding):
        return replace(finding, doubt=doubt)
    if bug := explanation(case, finding, delay):
        finding = replace(finding, known=bug.url, bug=bug.id)
    if finding.excess is not None and finding.excess <= delay:
        slow = (
            f"the machine or the cluster may be to blame: it was {duration(finding.excess)} "
            f"overdue, and {duration(delay)} of delay was measured"
        )
        return replace(finding, doubt=slow)
    return finding


def _restated(claim: Finding, findings: list[Finding]) -> Finding:
    """A broken claim that says just what a `stale` finding says shares that finding's standing."""
    if claim.rule == "claim" and claim.uid:
        for other in findings:
            if (
                other.rule == "stale"
                and (other.uid, other.field, other.direction)
                == (claim.uid, claim.field, claim.direction)
                and claim.size <= other.size
                and other.start <= claim.at
                and claim.end <= other.end + TICK
            ):
                doubt = other.doubt or (None if other.known else claim.doubt)
                return replace(claim, known=other.known, bug=other.bug, doubt=doubt)
    return claim


def _doubts(case: Case, health: Health) -> list[str]:
    replay = case.replay
    doubts = [abort.reason for abort in replay.records(Abort) if abort.cause == "error"]
    doubts += [
        f"never reached: {wait.what}" + (f" ({wait.reason})" if wait.reason else "")
        for wait in replay.records(Wait)
        if not wait.met and not wait.controller
    ]
    doubts += [
        "the controller manager crashed while several scenarios ran; "
        "--workers 1 shows which one causes it"
        for crash in replay.records(Crash)
        if not crash.alone
    ]
    doubts += [blind.reason for blind in health.blindness]
    if not replay.header.passive:
        doubts += _unjudged(case)
    if inexact := health.inexact():
        doubts.append(f"the rules that need every write could not be applied: {inexact}")
    return doubts


def _unjudged(case: Case) -> list[str]:
    return [
        f"{kind}s could not be judged without reading {', '.join(sorted(missing))}"
        for kind, missing in case.unjudged.items()
    ]


def _notes(case: Case) -> list[str]:
    replay = case.replay
    notes = [note.text for note in replay.records(Note)]
    notes += [f"the server became {u.version} at {u.t:.0f} s" for u in replay.records(Upgrade)]
    if replay.header.passive:
        unread = [record.kind for record in replay.records(Unwatched) if not record.polled]
        notes += [f"{kind}s may not be read, and were left out" for kind in unread]
        notes += _unjudged(case)
    return notes


def _absent_bugs(replay: Replay, findings: tuple[Finding, ...]) -> tuple[str, ...]:
    if replay.records(Crash):  # it cut the scenario short
        return ()
    shown = {finding.bug for finding in findings}
    return tuple(
        f'"{bug.title}" is catalogued for {replay.version} and did not show: '
        f"upstream fixed it, or the scenario lost its trigger ({bug.url})"
        for bug in applicable(replay)
        if bug.id in replay.header.reproduces and bug.id not in shown
    )


def _rounded(finding: Finding) -> Finding:
    return replace(finding, seconds=round(finding.seconds, 6))


class _Polling:
    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._samples = [sample.t for sample in replay.records(Sample)]
        self._versions = {
            (s.object.uid, s.object.version) for s in replay.records(Seen) if s.via == "poll"
        }

    def saw(self, finding: Finding) -> bool | None:
        if not self._samples:
            return None
        index = bisect_left(self._samples, finding.start)
        within = [t for t in self._samples[index : index + 2] if t <= finding.end]
        life = self._replay.lives.get(finding.uid)
        if len(within) == 2 or life is None or finding.reported is None:
            return bool(within)
        # Too brief to hold a whole round: polling saw it only if it read that very write.
        version = life.state.at(finding.at)
        return version is not None and (version.uid, version.version) in self._versions
