"""The catalogue of known bugs, and which of them explains a finding."""

from collections.abc import Collection
from functools import cache
from importlib.resources import files
from itertools import islice, product
from typing import Annotated, Any, Literal

import msgspec

from podtruth.errors import UsageError
from podtruth.history.replay import Replay
from podtruth.history.steps import FOREVER
from podtruth.known.circumstances import CIRCUMSTANCES
from podtruth.known.circumstances.caps import Caps
from podtruth.rules import RULES
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.truth import KINDS
from podtruth.versions import Version

MAX_SYMPTOMS = 500
UNREPORTED = "no upstream report found"


class Symptom(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    rule: str
    kind: str
    field: str | None = None
    direction: Literal["low", "high"] | None = None
    circumstance: str | None = None
    max_size: Annotated[int, msgspec.Meta(ge=0)] | None = None
    max_seconds: Annotated[float, msgspec.Meta(gt=0)] | None = None

    def __post_init__(self) -> None:
        choices: dict[str, Collection[str | None]] = {
            "rule": RULES,
            "kind": KINDS,
            "circumstance": [*CIRCUMSTANCES, None],
        }
        for key, allowed in choices.items():
            if getattr(self, key) not in allowed:
                raise ValueError(f"`{key}` is one of {', '.join(filter(None, allowed))}")
        if not self.circumstance and None in (self.max_size, self.max_seconds):
            raise ValueError("a symptom needs a `circumstance`, or `max_size` and `max_seconds`")
        if self.rule in ("stale", "invented") and not (self.field and self.direction):
            raise ValueError(f"a symptom of `{self.rule}` needs a `field` and a `direction`")

    def explains(self, case: Case, finding: Finding, delay: float) -> bool:
        shape = (finding.rule, finding.kind, finding.field, finding.direction)
        owner = case.workload(finding.uid)
        if owner is None or shape != (self.rule, self.kind, self.field, self.direction):
            return False
        limits = [
            Caps(
                finding.size if self.max_size is None else self.max_size,
                self.max_seconds or FOREVER,
            )
        ]
        if self.circumstance:
            if (found := CIRCUMSTANCES[self.circumstance](case, owner, finding)) is None:
                return False
            limits.append(found)
        # On a ramp, one finding spans many late values: the cap is on the latest of them.
        lag = finding.seconds
        if finding.rule == "stale" and finding.excess is not None:
            lag = finding.excess + case.replay.budget
        return all(finding.size <= size and lag <= seconds + delay for size, seconds in limits)


class Bug(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    id: str
    title: str
    url: Annotated[str, msgspec.Meta(pattern=r"^https?://\S+$")]
    reported: bool = True  # False: we found no report, and the link is to the code or the nearest
    introduced: tuple[str, ...] = ()  # empty: every version before the fix
    fixed: tuple[str, ...] = ()  # empty: still open
    gates: dict[str, bool] = {}  # it shows only with these feature gates so
    symptoms: Annotated[tuple[Symptom, ...], msgspec.Meta(min_length=1, max_length=MAX_SYMPTOMS)]

    def __post_init__(self) -> None:
        try:
            for release in (*self.introduced, *self.fixed):
                Version.parse(release)
        except UsageError as error:
            raise ValueError(str(error).rstrip(".")) from error

    @property
    def heading(self) -> str:
        return self.title if self.reported else f"{self.title} ({UNREPORTED})"

    def affects(self, version: Version) -> bool:
        begun = not self.introduced or version.has(*self.introduced)
        return begun and not version.has(*self.fixed)


@cache
def catalogue() -> tuple[Bug, ...]:
    text = files("podtruth.known").joinpath("bugs.yaml").read_bytes()
    return _entries(msgspec.yaml.decode(text), "bugs.yaml")


def _spelt_out(entry: Any) -> Any:
    """A symptom with lists among its values stands for every combination of them."""
    symptoms = entry.get("symptoms") if isinstance(entry, dict) else None
    if not isinstance(symptoms, list) or not all(isinstance(s, dict) for s in symptoms):
        return entry
    combinations = (
        dict(zip(symptom, values, strict=True))
        for symptom in symptoms
        for values in product(*(v if isinstance(v, list) else [v] for v in symptom.values()))
    )
    return entry | {"symptoms": list(islice(combinations, MAX_SYMPTOMS + 1))}


def own_entries(entries: Any, place: str) -> tuple[Bug, ...]:
    """A user's entries, from --known or from the header of a history."""
    bugs = _entries(entries, place)
    for symptom in (s for bug in bugs for s in bug.symptoms if s.circumstance):
        uses = {
            (s.rule, s.kind)
            for bug in catalogue()
            for s in bug.symptoms
            if s.circumstance == symptom.circumstance
        }
        if (symptom.rule, symptom.kind) not in uses:
            listed = ", ".join(f"`{rule}` in a {kind}" for rule, kind in sorted(uses))
            raise UsageError(
                f"{place}: the circumstance {symptom.circumstance} explains only {listed}. "
                "For anything else, give `max_size` and `max_seconds` in its place."
            )
    return bugs


def _entries(entries: Any, place: str) -> tuple[Bug, ...]:
    if isinstance(entries, list | tuple):
        entries = [_spelt_out(entry) for entry in entries]
    try:
        return msgspec.convert(entries, tuple[Bug, ...])
    except msgspec.ValidationError as error:
        raise UsageError(
            f"{place} is not a list of known bugs: {error}. docs/known-bugs.md gives the format."
        ) from error


def applicable(replay: Replay) -> list[Bug]:
    """The bugs of this history's version and feature gates."""
    return [
        bug
        for bug in (*catalogue(), *own_entries(replay.header.known, "The history's `known`"))
        if bug.affects(replay.version) and all(replay.has(g) == on for g, on in bug.gates.items())
    ]


def explanation(case: Case, finding: Finding, delay: float) -> Bug | None:
    """The bug of this version that accounts for a finding, given the delay measured around it."""
    for bug in applicable(case.replay):
        if any(symptom.explains(case, finding, delay) for symptom in bug.symptoms):
            return bug
    return None
