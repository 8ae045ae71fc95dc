"""What a known bug is made of."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple

import msgspec

from podtruth.check.case import Case
from podtruth.check.reasons import Reason
from podtruth.features import enabled
from podtruth.history.replay import Life, Replay
from podtruth.versions import Version

Direction = Literal["low", "high"]
Status = Literal["reported", "unreported", "by-design"]

# What a finding has for a link when upstream has no report of its very bug.
UNREPORTED = "not reported upstream"


class Excuse(NamedTuple):
    """How far one cause lets an object be wrong, and from when until when.

    For a status field, `amount` is the size of the error. For a controller's steps, it is how many
    of them may be out of turn.
    """

    start: float
    end: float
    amount: int = 1
    # What it is about, usually a pod's name. Excuses about the same thing do not add up, and one
    # for a step explains only a step on that pod.
    about: str = ""
    field: str | None = None  # None: all of the bug's symptoms; "": those about no field
    direction: Direction | None = None
    rule: str = ""  # empty: those of all the bug's symptoms
    doubt: Reason | None = None  # nobody can tell if the cause was there, or still is


Excuses = Callable[[Case, Life[Any]], Iterable[Excuse]]


class Symptom(NamedTuple):
    rule: str
    kind: str
    field: str | None = None
    direction: Direction | None = None
    # Fixed caps on one finding, for a user's own entries.
    max_size: int | None = None
    max_seconds: float | None = None


class Function(NamedTuple):
    name: str
    file: str  # in kubernetes/kubernetes


class Bug(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    id: str = ""  # its file's name
    title: str
    harm: str = ""  # what it can do to a user
    cause: str = ""  # the mechanism, for a reader who knows Kubernetes' source and not podtruth
    function: Function | None = None  # where that is
    status: Status
    # The report of this very bug; for one that is by design, where upstream says so.
    url: str | None = None
    related: tuple[str, ...] = ()
    introduced: tuple[str, ...] = ()  # empty: every version before the fix
    fixed: tuple[str, ...] = ()  # empty: still open
    gates: dict[str, bool] = {}  # it shows only with these feature gates so
    workaround: str = ""  # for a pitfall: what to rely on instead
    race: bool = False  # it needs a lucky moment, so it may show unasked, or fail to show
    symptoms: tuple[Symptom, ...]
    # Finds the cause in a history. It is never shown a finding. None: the symptoms' caps decide.
    excuses: Excuses | None
    circumstance: str = ""  # the names by which a user's entry borrows `excuses`

    @property
    def link(self) -> str:
        return self.url or UNREPORTED

    @property
    def pitfall(self) -> bool:
        return self.status == "by-design"

    def affects(self, version: Version) -> bool:
        begun = not self.introduced or version.has(*self.introduced)
        return begun and not version.has(*self.fixed)

    def is_in(self, version: Version, gates: Mapping[str, bool] | None = None) -> bool:
        """`gates` are those that were set. The others have their defaults."""
        gated = all(enabled(gate, version, gates or {}) == on for gate, on in self.gates.items())
        return gated and self.affects(version)

    def applies(self, replay: Replay) -> bool:
        return self.is_in(replay.version, replay.header.cluster.feature_gates)


def wrong(
    kinds: str, *, low: str = "", high: str = "", either: str = "", rules: str = "stale"
) -> tuple[Symptom, ...]:
    """Status fields that are below or above the truth. Each argument is a list of words."""
    sides: dict[Direction, str] = {"low": f"{low} {either}", "high": f"{high} {either}"}
    return tuple(
        Symptom(rule, kind, field, direction)
        for rule in rules.split()
        for kind in kinds.split()
        for direction, fields in sides.items()
        for field in fields.split()
    )


def issue(number: int) -> str:
    return f"https://github.com/kubernetes/kubernetes/issues/{number}"


def pull(number: int) -> str:
    return f"https://github.com/kubernetes/kubernetes/pull/{number}"


def source(file: str, release: str = "1.34.3") -> str:
    """A file under Kubernetes' pkg/controller."""
    return f"https://github.com/kubernetes/kubernetes/blob/v{release}/pkg/controller/{file}"
