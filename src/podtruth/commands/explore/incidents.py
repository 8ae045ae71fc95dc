"""The findings of one run that belong together: one fault usually shows in several fields."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.finding import Finding

_Symptom = tuple[str, str | None, str | None]  # rule, field, direction


class Incident(NamedTuple):
    controller: str
    symptoms: frozenset[_Symptom]
    lead: Finding
    bug: str | None  # None if it is new, or the catalogue is being ignored

    def resembles(self, other: "Incident") -> bool:
        if self.bug or other.bug:
            return self.bug == other.bug
        return self.controller == other.controller and bool(self.symptoms & other.symptoms)


def incidents(
    case: Case, findings: Iterable[Finding], ignore_catalogue: bool
) -> tuple[Incident, ...]:
    """Those of one workload and its ReplicaSets that overlap in time make one incident."""
    families: dict[tuple[str, str | None], list[list[Finding]]] = defaultdict(list)
    for finding in sorted(findings, key=lambda f: f.start):
        life = case.replay.lives.get(finding.uid)
        family = (life and life.first.controller) or finding.uid
        groups = families[family, None if ignore_catalogue else finding.bug]
        if not groups or finding.start > max(f.end for f in groups[-1]):
            groups.append([])
        groups[-1].append(finding)
    return tuple(_incident(group, bug) for (_, bug), groups in families.items() for group in groups)


def _incident(findings: list[Finding], bug: str | None) -> Incident:
    # A Deployment repeats what its ReplicaSets say, and their code runs ReplicationControllers.
    own = [f for f in findings if f.kind.startswith("Replica")] or findings
    controller = "ReplicaSet" if own[0].kind.startswith("Replica") else own[0].kind
    symptoms = frozenset((f.rule, f.field, f.direction) for f in own)
    return Incident(controller, symptoms, own[0], bug)
