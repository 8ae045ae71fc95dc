"""What a rule reports: a finding, or that it could not judge something."""

from typing import Any, Literal, NamedTuple

import msgspec

from podtruth.check.reasons import Reason
from podtruth.history.objects import Object, key_of
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import TICK, exact
from podtruth.text import duration

# How a finding ended: it did not, it came right, another error took its place, or its object went.
Ending = Literal["open", "recovered", "replaced", "gone"]
_ENDINGS: dict[Ending, str] = {
    "open": "and never recovered",
    "recovered": "then recovered",
    "replaced": "and was then wrong in another way",
    "gone": "until it was deleted",
}


class Standing(msgspec.Struct, frozen=True):
    """What a finding counts as. A rule's findings are all new, until they are weighed."""

    name: Literal["new", "known", "pitfall", "undecided"] = "new"
    # The catalogue's ids of all the bugs that it takes to explain it. An undecided finding has
    # them too, if they would explain it.
    bugs: tuple[str, ...] = ()
    link: str | None = None  # the upstream report of the first, or that there is none
    reason: Reason | None = None  # why it is undecided


class Facts(msgspec.Struct, frozen=True, kw_only=True):
    """The part of a finding that results.json holds as it is."""

    rule: str
    kind: str = ""
    group: str = ""  # of a custom kind
    namespace: str = ""
    name: str = ""
    uid: str = ""
    field: str | None = None
    reported: int | None = None
    truth: int | None = None
    pod: str = ""  # the one that a wrong step was taken on
    involves: tuple[str, ...] = ()  # the names of the nodes and claims that it is about
    limit: int | None = None  # that a rollout's step broke, as a number of pods or nodes
    reached: int | None = None  # the number that the step led to
    start: float
    seconds: float = 0
    at: float  # the moment at which `reported` and `truth` were read
    excess: float | None = None  # how far it was past the allowed lag and every certain grace
    polled: bool | None = None  # whether polling saw it; None when polling was off
    controller: str = ""  # the one that is at fault, as in "ReplicaSet" or "EndpointSlice"
    missed: str = ""  # the event that it did not react to, as in "web-0 turned Ready"
    cell: str = ""  # of the grid, in which it began
    injected: tuple[str, ...] = ()  # the settings that it needs, and that only podtruth gave
    evidence: str | None = None  # under `watch`: the history that was saved when it opened
    repeats: int = 0  # under `watch`: how often it came back after this


class Finding(Facts, frozen=True, kw_only=True):
    subject: str = ""  # as in "StatefulSet web"
    what: str  # was wrong with it, as in "readyReplicas said 1 while 2 pods were ready"
    lasted: bool = False  # its message says for how long, and how it ended
    varied: bool = False  # `what` is the worst of several errors in that time
    ending: Ending = "open"
    remark: str = ""
    standing: Standing = Standing()

    @property
    def headline(self) -> str:
        return f"{self.subject}: {self.what}" if self.subject else self.what

    @property
    def message(self) -> str:
        text = self.headline
        if self.lasted:
            text += " at worst; it was wrong" if self.varied else ","
            text += f" for {duration(self.seconds)}, {_ENDINGS[self.ending]}"
        return f"{text}; {self.remark}" if self.remark else text

    @property
    def key(self) -> str:
        return key_of(self.group, self.kind)

    @property
    def end(self) -> float:
        return exact(self.start + self.seconds)

    @property
    def recovered(self) -> bool:
        return self.ending == "recovered"

    @property
    def direction(self) -> str | None:
        if self.reported is None or self.truth is None:
            return None
        return "low" if self.reported < self.truth else "high"

    @property
    def size(self) -> int:
        return abs((self.reported or 0) - (self.truth or 0))

    @property
    def bug(self) -> str | None:
        return next(iter(self.standing.bugs), None)

    @property
    def topic(self) -> tuple[str, str, str | None, str]:
        return self.uid, self.rule, self.field, self.pod

    def overlaps(self, other: "Finding") -> bool:
        return self.start <= other.end + TICK / 4 and other.start <= self.end + TICK / 4


class Unjudged(NamedTuple):
    """A rule gave up on an object for a time. The result lists that under `not_judged`."""

    rule: str
    subject: Life[Object] | None
    start: float
    end: float
    reason: Reason
    blinds: bool = False  # something was amiss in that time, so the run may not pass


def about(life: Life[Object], rule: str, what: str, **facts: Any) -> Finding:
    """A finding about one object."""
    version = life.first
    facts.setdefault("at", facts["start"])
    return Finding(
        rule=rule,
        kind=version.kind.partition(".")[0],
        group=version.kind.partition(".")[2],
        namespace=version.namespace,
        name=version.name,
        uid=version.uid,
        subject=f"{version.kind} {version.name}",
        what=what,
        **facts,
    )


def lasting(
    replay: Replay, life: Life[Object], start: float, end: float, *, still_wrong: bool = False
) -> dict[str, Any]:
    """The facts of a finding that lasted from `start` to `end`, for `about`."""
    ending: Ending = "replaced" if still_wrong else "recovered"
    if end >= replay.end:
        ending = "open"
    elif end in (life.deleted, life.gone):
        ending = "gone"
    return {"start": start, "seconds": end - start, "lasted": True, "ending": ending}
