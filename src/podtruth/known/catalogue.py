"""The catalogue of known bugs, and which of them explains a finding."""

from functools import cache
from importlib.resources import files
from typing import Literal

import msgspec

from podtruth.known.circumstances import CIRCUMSTANCES
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.versions import Version


class Symptom(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    rule: str
    kind: str
    field: str | None = None
    direction: Literal["low", "high"] | None = None
    circumstance: str

    def explains(self, case: Case, finding: Finding, delay: float) -> bool:
        shape = (finding.rule, finding.kind, finding.field, finding.direction)
        owner = case.workload(finding.uid)
        if owner is None or shape != (self.rule, self.kind, self.field, self.direction):
            return False
        caps = CIRCUMSTANCES[self.circumstance](case, owner, finding)
        # On a ramp, one finding spans many late values: the cap is on the latest of them.
        lag = finding.seconds
        if finding.rule == "stale" and finding.excess is not None:
            lag = finding.excess + case.replay.budget
        return caps is not None and finding.size <= caps.size and lag <= caps.seconds + delay


class Bug(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: str
    title: str
    url: str
    introduced: tuple[str, ...] = ()  # empty: every version before the fix
    fixed: tuple[str, ...] = ()  # empty: still open
    symptoms: tuple[Symptom, ...]

    def affects(self, version: Version) -> bool:
        begun = not self.introduced or version.has(*self.introduced)
        return begun and not version.has(*self.fixed)


@cache
def catalogue() -> tuple[Bug, ...]:
    text = files("podtruth.known").joinpath("bugs.yaml").read_bytes()
    return msgspec.yaml.decode(text, type=tuple[Bug, ...])


def explanation(case: Case, finding: Finding, delay: float) -> Bug | None:
    """The bug of this version that accounts for a finding, given the delay measured around it."""
    for bug in catalogue():
        if bug.affects(case.replay.version) and any(
            symptom.explains(case, finding, delay) for symptom in bug.symptoms
        ):
            return bug
    return None
