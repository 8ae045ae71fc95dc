"""The types of status field. Rules and pictures ask for these, and never guess from a name."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Literal

import msgspec

from podtruth.history.objects import Pod

Reading = Literal["either", "counted", "excluded"]

STATES: dict[str, Callable[[Pod], bool]] = {
    "existing": lambda pod: True,
    "pending": lambda pod: pod.phase == "Pending",
    "running": lambda pod: pod.phase == "Running",
    "ready": lambda pod: pod.ready,
    "unready": lambda pod: not pod.ready,
    "available": lambda pod: pod.ready,
    "unavailable": lambda pod: not pod.ready,
    "updated": lambda pod: True,
    "terminating": lambda pod: pod.deleting,
    "succeeded": lambda pod: pod.phase == "Succeeded",
    "failed": lambda pod: pod.phase == "Failed",
}


class Meaning(msgspec.Struct, frozen=True, kw_only=True):
    timed: bool = False  # it changes when minReadySeconds have passed, with no write to any pod
    lag: float | None = None  # in place of the run's allowed lag
    # It is worked out from several objects, so a write may mix their moments. It must only settle.
    spans_objects: bool = False

    def show(self, value: int | None) -> str:
        return str(value)


class Count(Meaning, frozen=True):
    """A number of pods. A built-in kind's `truth` counts for itself, and gives no arguments."""

    pods: str | Callable[[Pod], bool] = "existing"  # one of STATES, or a test
    labels: str = ""  # as `kubectl -l` takes them; `{name}` is the resource's name
    selector: str = ""  # the path of a selector in the resource
    terminating: Reading | None = None  # in place of the kind's
    finished: Reading | None = None
    conventional: bool = False  # only its name says what it counts, so any likely reading will do


class Generation(Meaning, frozen=True):
    """The `metadata.generation` that the controller has seen."""


class Flag(Meaning, frozen=True):
    """A field that is true while a count reaches a number, or the number at a path."""

    count: Count = Count("ready")
    at_least: int | str = 1

    def show(self, value: int | None) -> str:
        return str(bool(value))


class Condition(Flag, frozen=True):
    """As a Flag, but one of `status.conditions`. Only "True" is true."""


class Means(msgspec.Struct, frozen=True):
    """Bounds on a count. Each is a number, or the path of one."""

    count: Count = Count("ready")
    at_least: int | str | None = None
    at_most: int | str | None = None
    below: int | str | None = None


class Phase(Meaning, frozen=True):
    """A field that holds one word. A value that is not listed means what convention says."""

    values: Mapping[str, Means | Sequence[Means]] = {}  # all must hold; so `()` claims nothing
    condition: bool = False  # it is the `status` of one of `status.conditions`

    def meaning_of(self, word: str) -> Sequence[Means] | None:
        for value, means in self.values.items():
            if value.lower() == word.lower():
                return (means,) if isinstance(means, Means) else means
        return None


class Revision(Meaning, frozen=True):
    def show(self, value: int | None) -> str:
        return f"revision {value}"


class Reason(Meaning, frozen=True):
    """Whether a condition gives this reason."""

    reason: str

    def show(self, value: int | None) -> str:
        return self.reason if value else f"another reason than {self.reason}"


class Quantity(Meaning, frozen=True):
    """In whole units, such as bytes. CPU is in thousandths."""

    milli: bool = False

    def show(self, value: int | None) -> str:
        if self.milli or not value:
            return f"{value}m" if value else "0"
        power = max(n for n in range(5) if not value % 1024**n)
        return f"{value // 1024**power}{('', 'Ki', 'Mi', 'Gi', 'Ti')[power]}"


class Time(Meaning, frozen=True):
    """In seconds since the epoch."""

    def show(self, value: int | None) -> str:
        known = value and 0 < value < 2**35
        return f"{datetime.fromtimestamp(value or 0, UTC):%Y-%m-%dT%H:%M:%SZ}" if known else "never"


def counts(names: str, *, timed: str = "") -> dict[str, Meaning]:
    """Each argument is a list of words."""
    return {name: Count(timed=name in timed.split()) for name in f"{names} {timed}".split()}


GENERATION: dict[str, Meaning] = {"observedGeneration": Generation()}
