"""A program while it is being written, with a rough forecast of what its pods will be doing."""

from dataclasses import dataclass, field
from random import Random
from typing import Any

from podtruth.commands.explore.program import Step
from podtruth.commands.explore.specs import NAMES, Scope, Target
from podtruth.model.kinds.job import FIRST_BACKOFF


@dataclass
class Draft:
    random: Random
    scope: Scope
    target: Target
    steps: list[Step] = field(default_factory=list)
    t: float = 0
    spec: dict[str, Any] = field(default_factory=dict)  # the options that the workload now has
    exists: set[str] = field(default_factory=set)  # variables
    size: int = 3
    quota: int | None = None
    ready: set[int] = field(default_factory=set)  # which pods were told to be, where they wait
    nodes: int = 0  # in its own pool
    reverse: list[Step] = field(default_factory=list)  # the steps that undo the latest event
    last: dict[str, float] = field(default_factory=dict)  # when each thing last happened

    @property
    def name(self) -> str:
        return NAMES.get(self.kind, "resource")

    @property
    def kind(self) -> str:
        return self.target.kind

    @property
    def gated(self) -> bool:
        return self.spec.get("ready") is False

    def add(self, on: str, verb: str, *arguments: Any, binds: str = "", **options: Any) -> None:
        self.steps.append(Step(on, verb, arguments, options, binds))
        self.exists.add(binds)

    def happened(self, *things: str) -> None:
        self.last |= dict.fromkeys(things, self.t)

    def timers(self) -> dict[str, float]:
        """How long from now each timer that is probably running has to go."""
        lengths = {
            "turned ready": self.spec.get("minReadySeconds", 0),
            "stopped": self.spec.get("stop_seconds", 0),
            "failed": FIRST_BACKOFF if self.kind == "Job" else 1,
            "created": self.spec.get("activeDeadlineSeconds", 0),
        }
        left = {
            what: self.last[what] + n - self.t for what, n in lengths.items() if what in self.last
        }
        return {what: seconds for what, seconds in left.items() if seconds > 0}

    def situation(self) -> frozenset[str]:
        """The state that its status should be in, which the next step moves it out of."""
        ready = len(self.ready) if self.gated else self.size
        facts = {
            "empty": not self.size,
            "none ready": not ready,
            "partly ready": 0 < ready < self.size,
            "short": self.quota is not None and self.quota < self.size,
            "rolling": "updated" in self.last and (self.gated or self.t < self.last["updated"] + 3),
            "halted": bool(self.spec.get("paused") or self.spec.get("suspend")),
            "gone": self.name not in self.exists,
        }
        return frozenset([*(fact for fact, holds in facts.items() if holds), *self.timers()])
