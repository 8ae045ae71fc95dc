"""What a rule is."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import Any, NamedTuple

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.history.objects import Object, Workload
from podtruth.history.replay import Life


class Sort(Enum):
    """What a rule's findings are. That decides what can put one in doubt, or excuse it."""

    # A field is wrong for too long. Known bugs must cover its size at every moment.
    VALUE = auto()
    # One write sets a field to a value that no cache could give. It rests on the time before it.
    WRITE = auto()
    # A controller does what it must not. Each such step uses up a part of an excuse.
    STEP = auto()
    # Something that should end goes on for too long. Known bugs must cover that time.
    STALL = auto()
    # As a step, but one sighting proves it, so it can be judged from polling too.
    FACT = auto()

    @property
    def needs_every_write(self) -> bool:
        """And in one order across kinds: polling alone or separate etcds will not do."""
        return self in (Sort.WRITE, Sort.STEP)

    @property
    def is_about_a_value(self) -> bool:
        return self in (Sort.VALUE, Sort.WRITE)

    @property
    def lasts(self) -> bool:
        return self in (Sort.VALUE, Sort.STALL)


class Rule(NamedTuple):
    check: Callable[[Case, Life[Any]], Iterable[Finding | Unjudged]] | None
    sort: Sort
    promise: str = "The scenario's claim should hold."  # for a finding that has no true value
    about: type[Object] | tuple[type[Object], ...] = Workload  # the objects that `check` is given
    # For what a scenario recorded, in place of or beside `check`. It is called once a history.
    check_history: Callable[[Case], Iterable[Finding | Unjudged]] | None = None
    opt_in: bool = False
    # Whether one of its findings says just what another rule's does, and so shares its standing.
    restates: Callable[[Finding, Finding], bool] | None = None
