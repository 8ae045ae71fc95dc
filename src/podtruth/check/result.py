"""The verdict on one scenario, and on a run. These are the entries of results.json."""

import re
from functools import cached_property
from typing import Literal, get_args

import msgspec

from podtruth.check.baseline.changes import Changes
from podtruth.check.coverage import Judged, NotJudged
from podtruth.check.finding import Finding
from podtruth.check.reasons import Code, Reason
from podtruth.check.resting import Rests
from podtruth.history.records import ClusterInfo

RESULTS_FORMAT = 1

Verdict = Literal["fail", "inconclusive", "known", "pass", "skipped"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)  # in order of precedence


class Attempt(msgspec.Struct, frozen=True):
    history: str | None
    reasons: tuple[Reason, ...]
    log: str | None = None  # of its operators


class Granted(msgspec.Struct, frozen=True):
    """A grace that was longer than the allowed lag."""

    subject: str
    cause: str
    start: float
    seconds: float


class ScenarioResult(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    verdict: Verdict
    seconds: float = 0
    history: str | None = None  # relative to results.json; None if nothing was recorded
    timeline: str | None = None
    bundle: str | None = None
    log: str | None = None  # of the operators that it started
    findings: tuple[Finding, ...] = ()
    undecided: tuple[Finding, ...] = ()  # what a gap or a measured delay may explain
    pitfalls: tuple[Finding, ...] = ()  # what Kubernetes does on purpose, and misleads
    reasons: tuple[Reason, ...] = ()  # why it is inconclusive or skipped
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    judged: tuple[Judged, ...] = ()
    not_judged: tuple[NotJudged, ...] = ()
    graces: tuple[Granted, ...] = ()
    attempts: tuple[Attempt, ...] = ()  # earlier runs of it, which were inconclusive
    rests: Rests = {}  # of a cell
    xfail: str = ""  # the reason of an `xfail` marker that expected it to fail, as it did
    xpass: bool = False  # it passed, and a strict `xfail` marker says that it must not

    @property
    def conclusive(self) -> bool:
        return self.verdict in ("fail", "known", "pass")

    @property
    def is_mistaken(self) -> bool:
        """Its own code is at fault, as with a typo."""
        return any(reason.code is Code.MISTAKE for reason in self.reasons)


class Shard(msgspec.Struct, frozen=True):
    number: int
    count: int
    elsewhere: tuple[str, ...]  # the scenarios of the other shards


class Results(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    format: int = RESULTS_FORMAT
    cluster: ClusterInfo
    strict: bool = False  # known bugs count as failures
    notes: tuple[str, ...] = ()  # about the cluster's version
    selection: str = ""  # the paths and options that chose its scenarios; empty for all
    shard: Shard | None = None
    changes: Changes | None = None  # against a baseline
    scenarios: tuple[ScenarioResult, ...]

    def is_red(self, result: ScenarioResult) -> bool:
        """Whether a scenario makes the run fail."""
        if self.changes:
            return result.xpass or scenario_of(result.id) in self._new
        failing = result.verdict == "fail" or (self.strict and result.verdict == "known")
        return result.xpass or (failing and not result.xfail)

    @cached_property
    def _new(self) -> set[str]:
        return self.changes.red if self.changes else set()


def exit_code(*runs: Results) -> int:
    """A known bug that --strict counts comes last, so that it hides no doubt."""
    scenarios = [result for run in runs for result in run.scenarios]
    red = [(run, result) for run in runs for result in run.scenarios if run.is_red(result)]
    if any(run.changes or result.verdict != "known" for run, result in red):
        return 1
    if any(result.is_mistaken for result in scenarios):
        return 2
    verdicts = {result.verdict for result in scenarios}
    lost = any(run.changes and run.changes.lost for run in runs)
    return 3 if lost or "inconclusive" in verdicts or verdicts <= {"skipped"} else int(bool(red))


def repetition(number: int) -> str:
    """What --repeat adds to the parameters in a scenario's id."""
    return f"repeat{number}"


def scenario_of(result_id: str) -> str:
    """A result's id without its repetition, which is the same for all runs of one scenario."""
    return re.sub(r"\[repeat\d+\]$|-repeat\d+(?=\]$)", "", result_id)
