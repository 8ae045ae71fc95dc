"""Sorting incidents by cause. Two share one if they look alike, and need the same ingredients."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from podtruth.commands.explore.incidents import Incident
from podtruth.commands.explore.trial import Outcome

# Past this many causes with one symptom, a further sighting is put down to the first of them.
MAX_ALIKE = 3


class Sighting(NamedTuple):
    incident: Incident
    outcome: Outcome


@dataclass(eq=False)
class Cause:
    name: str
    first: Sighting
    best: Sighting  # the smallest program that has shown it
    open: bool  # it is being shrunk
    sightings: int = 1
    reruns: int = 0
    recurred: bool = False
    confirmed: bool | None = None  # by a run alone; None until that is tried
    waiting: list[Sighting] = field(default_factory=list)  # for its ingredients to be known

    @property
    def known(self) -> bool:
        return self.first.incident.bug is not None

    def shown_by(self, outcome: Outcome) -> bool:
        """Take in the outcome of a rerun."""
        self.reruns += 1
        incident = next(filter(self.first.incident.resembles, outcome.incidents), None)
        if incident:
            self.recurred = True
            if outcome.program.size <= self.best.outcome.program.size:
                self.best = Sighting(incident, outcome)
        return incident is not None

    def accounts_for(self, sighting: Sighting) -> bool:
        needed = self.best.outcome.program.ingredients
        return self.known or (self.recurred and needed <= sighting.outcome.program.ingredients)


class Causes:
    def __init__(self) -> None:
        self.all: list[Cause] = []
        self._names: set[str] = set()

    def add(self, sighting: Sighting) -> Cause | None:
        """Return a new cause, if it needs one."""
        alike = self._alike(sighting)
        settled = [cause for cause in alike if not cause.open]
        if owner := next((cause for cause in settled if cause.accounts_for(sighting)), None):
            owner.sightings += 1
        elif len(settled) < len(alike):
            next(cause for cause in alike if cause.open).waiting.append(sighting)
        elif len(alike) >= MAX_ALIKE:
            alike[0].sightings += 1
        else:
            name = self._name(sighting.incident)
            self.all.append(Cause(name, sighting, sighting, open=not sighting.incident.bug))
            return self.all[-1]
        return None

    def settle(self, cause: Cause) -> list[Sighting]:
        """Its shrinking is over. Drop it if that shows it to be another; return what waited."""
        others = (c for c in self._alike(cause.best) if not c.open)
        if twin := next((other for other in others if other.accounts_for(cause.best)), None):
            twin.sightings += cause.sightings
            self.all.remove(cause)
        waiting, cause.waiting, cause.open = cause.waiting, [], False
        return waiting

    def _alike(self, sighting: Sighting) -> list[Cause]:
        like = sighting.incident.resembles
        return [c for c in self.all if like(c.first.incident) or like(c.best.incident)]

    def _name(self, incident: Incident) -> str:
        lead = incident.lead
        field = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", lead.field or "")
        words = incident.bug or f"{incident.controller} {lead.rule} {field} {lead.direction or ''}"
        name = base = "_".join(["test", *re.findall(r"[a-z0-9]+", words.lower())])[:80]
        while name in self._names:
            name = f"{base}_{sum(other.startswith(base) for other in self._names) + 1}"
        self._names.add(name)
        return name
