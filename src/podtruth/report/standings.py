"""A scenario's findings, grouped by what explains them.

Every report puts a bug's title, link and workaround with that bug's own findings and no others, so
that a new finding is never taken for a known one.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from podtruth.check.finding import Finding
from podtruth.report.citations import Citation, citations

MAX_ALIKE = 3
LABELS = {
    "new": "New finding",
    "known": "Known bug",
    "undecided": "Undecided",
    "pitfall": "Pitfall",
}
UNEXPLAINED = "no known bug explains this"


class Group(NamedTuple):
    standing: str
    bugs: tuple[Citation, ...]  # none if it is new or undecided
    findings: list[Finding]


class Alike(NamedTuple):
    """A finding that stands for others of the same object, rule and field."""

    finding: Finding
    others: list[Finding]


def by_standing(findings: Sequence[Finding]) -> list[Group]:
    """The groups and their findings keep the order given, which should be the gravest first."""
    groups: dict[tuple[str, tuple[Citation, ...]], list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.standing.name, tuple(citations([finding]))].append(finding)
    return [Group(standing, bugs, some) for (standing, bugs), some in groups.items()]


def folded(findings: Sequence[Finding]) -> list[Alike]:
    """Of many that are alike, the first stands for the rest."""
    sorts: dict[tuple[str, str, str | None], list[Finding]] = defaultdict(list)
    for finding in findings:
        sorts[finding.uid, finding.rule, finding.field].append(finding)
    shown = []
    for alike in sorts.values():
        if len(alike) > MAX_ALIKE:
            shown.append(Alike(alike[0], alike[1:]))
        else:
            shown += [Alike(finding, []) for finding in alike]
    return shown
