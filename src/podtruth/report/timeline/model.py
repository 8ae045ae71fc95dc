"""What a timeline shows. Its text is already safe to display, and its times are the history's.

The page gets this as JSON. The numerous values travel as arrays, which `script/data.js` names.
"""

from typing import Literal, NamedTuple

import msgspec

State = Literal[
    "pending", "running", "ready", "available", "terminating", "succeeded", "failed", "gone"
]

STATE_WORDS: dict[State, str] = {
    "pending": "pending",
    "running": "running, not ready",
    "ready": "ready, not yet available",
    "available": "ready and available",
    "terminating": "terminating",
    "succeeded": "succeeded",
    "failed": "failed",
}


class Level(NamedTuple):
    """A field from `t` until the next level."""

    t: float
    said: int | None
    truth: int | None  # the acceptable value that is nearest to `said`
    low: int | None
    high: int | None
    found: bool  # a finding covers it; any other disagreement is lag that the rules allow


class Write(NamedTuple):
    t: float
    version: str  # a string, because a resourceVersion can exceed JavaScript's integers
    changes: str


class Phase(NamedTuple):
    """A pod from `t` until the next phase."""

    t: float
    state: State
    version: str  # empty where time alone made the pod available
    restarts: int


class Mark(NamedTuple):
    start: float
    end: float
    label: str
    detail: str = ""


class States(NamedTuple):
    """What became of a node, a claim, an owner or a dependent."""

    title: str
    marks: tuple[Mark, ...]


class Track(msgspec.Struct, frozen=True):
    name: str
    levels: list[Level]
    labels: dict[int, str] = {}  # for values that are not plain numbers, such as 100m or True

    limit: bool = False  # its levels are a count and the limit on it, in place of said and true

    def label(self, value: int) -> str:
        return self.labels.get(value, str(value))


class Lane(msgspec.Struct, frozen=True):
    name: str
    node: str
    phases: list[Phase]
    revision: str = ""  # as in "revision 2"; empty where nothing was ever updated


class Owner(msgspec.Struct, frozen=True):
    title: str
    dependent: bool  # another workload controls it
    tracks: list[Track]
    writes: list[Write]
    lanes: list[int]


class Reading(msgspec.Struct, frozen=True, kw_only=True):
    """The two values that a finding's message gives."""

    said: int
    truth: int
    said_words: str
    truth_words: str
    expected: bool  # `truth` is what a scenario or a reader expects, which may not be what was true


class Focus(msgspec.Struct, frozen=True, kw_only=True):
    """A finding, and where to look for it."""

    message: str
    remarks: str
    start: float
    end: float
    at: float
    lasted: str
    reading: Reading | None
    window: tuple[float, float]
    owner: int | None
    track: int | None
    limit: int | None  # among the view's limits
    culprits: list[int]  # the lanes of the pods that a wrong step was taken on
    closest: list[int]  # those, and the few that changed nearest to it, for when all are too many
    subjects: list[int]  # the rows of states that it rests on


class View(msgspec.Struct, frozen=True, kw_only=True):
    start: float
    end: float
    window: tuple[float, float]  # the whole run, with a margin
    findings: list[Focus]
    owners: list[Owner]
    lanes: list[Lane]
    actions: list[Mark]
    waits: list[Mark]
    warnings: list[Mark]
    faults: list[Mark]
    gaps: list[Mark]
    limits: list[Track]
    states: list[States]
    surroundings: list[int]  # the rows of states that are shown whatever the finding
    samples: list[float]


def instant(t: float) -> float:
    """Short in JSON, yet finer than the tick that separates simultaneous writes."""
    return round(t, 7)
