"""What became of the nodes and claims that findings may rest on, which have no status to judge."""

from collections.abc import Sequence
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.history.objects import Node, Object, PersistentVolumeClaim, Pod
from podtruth.history.replay import Life

MOST = 6


class Course(NamedTuple):
    title: str
    states: list[tuple[float, float, str]]
    named: bool  # a finding involves it


def surroundings(case: Case, findings: Sequence[Finding]) -> list[Course]:
    """Nodes with pods that were ever not Ready, and claims that ever had an owner or a finding."""
    replay = case.replay
    involved = {name for finding in findings for name in finding.involves}
    used = {pod.last.node for pod in replay.of_kind(Pod)}

    def course(sort: str, life: Life[Object]) -> Course:
        states = life.state.map(_state).pieces(life.born, replay.end)
        return Course(f"{sort} {life.name}", [s for s in states if s[2]], life.name in involved)

    nodes = [
        course("Node", life)
        for life in replay.of_kind(Node)
        if life.name in used and any(v.ready not in ("", "True") for _, _, v in life.versions())
    ]
    claims = [
        course("Claim", life)
        for life in replay.of_kind(PersistentVolumeClaim)
        if life.name in involved or any(v.owners for _, _, v in life.versions())
    ]
    return sorted(nodes + claims, key=lambda course: not course.named)[:MOST]


def _state(version: Object | None) -> str:
    if isinstance(version, Node):
        return version.ready and f"Ready={version.ready}"
    if not version:
        return ""
    owners = " and ".join(f"{owner.kind} {owner.name}" for owner in version.owners)
    return "being deleted" if version.deleting else f"owned by {owners or 'nothing'}"
