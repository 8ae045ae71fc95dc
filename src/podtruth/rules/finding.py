"""What a rule is, and what it reports."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec

from podtruth.history.objects import Object, key_of
from podtruth.history.replay import Life
from podtruth.rules.case import Case


class Finding(msgspec.Struct, frozen=True, kw_only=True):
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
    message: str
    start: float
    seconds: float = 0
    at: float  # the moment at which `reported` and `truth` were read
    recovered: bool = False
    # How far past the budget it was, where a delay of that much would make it innocent.
    excess: float | None = None
    polled: bool | None = None  # whether polling saw it; None when polling was off
    known: str | None = None  # the upstream report of this very bug, or that there is none
    bug: str | None = None  # the catalogue's id for it
    also: tuple[str, ...] = ()  # other bugs, where it takes several to explain it
    injected: tuple[str, ...] = ()  # the settings that it needs, and that only podtruth gave
    doubt: str | None = None  # why it does not count against the cluster
    evidence: str | None = None  # under `watch`: the history that was saved when it opened
    repeats: int = 0  # under `watch`: how often it came back after this

    @property
    def key(self) -> str:
        return key_of(self.group, self.kind)

    @property
    def about_a_value(self) -> bool:
        """As opposed to a step that a controller took, or owed."""
        return self.rule in ("stale", "invented")

    @property
    def end(self) -> float:
        return self.start + self.seconds

    @property
    def direction(self) -> str | None:
        if self.reported is None or self.truth is None:
            return None
        return "low" if self.reported < self.truth else "high"

    @property
    def size(self) -> int:
        return abs((self.reported or 0) - (self.truth or 0))


class Rule(NamedTuple):
    check: Callable[[Case], Iterator[Finding]]
    promise: str = "The scenario's claim should hold."  # for a finding that has no true value
    # Needs every write, in one order across kinds: polling alone or separate etcds will not do.
    exact: bool = False
    opt_in: bool = False
    # Needs to know who deleted a pod, or what was waited for, which only a scenario does.
    needs_scenario: bool = False
    # Looks at more than `case.workloads`, so it cannot be given a part of them.
    whole: bool = False
    lasts: bool = False  # its findings are stretches of time, which excuses must cover
    looks_back: bool = False  # its findings rest on the time before them


def about(life: Life[Object], rule: str, text: str, **facts: Any) -> Finding:
    """A finding about one object, whose message starts with that object's kind and name."""
    subject = life.first
    facts.setdefault("at", facts["start"])
    return Finding(
        rule=rule,
        kind=subject.kind.partition(".")[0],
        group=subject.kind.partition(".")[2],
        namespace=subject.namespace,
        name=subject.name,
        uid=subject.uid,
        message=f"{subject.kind} {subject.name}: {text}",
        **facts,
    )


def duration(seconds: float) -> str:
    seconds = max(seconds, 0)
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def outcome(seconds: float, recovered: bool) -> str:
    return f"for {duration(seconds)}, {'then' if recovered else 'and never'} recovered"
