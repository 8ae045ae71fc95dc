"""A StatefulSet's pod that never turned Ready, and whose template has since been replaced."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Excuse
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet, broken


def broken_pods(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    """It explains nothing while the controller has other pods to create."""
    creating = case.kind(owner).controller.creating
    assert creating
    lacking = case.replay.remembered(creating, owner)
    for life in case.pods(owner):
        over = min(life.deleted, life.state.first(lambda p: p and (p.ready or p.terminal)))
        for a, b, _ in owner.versions(life.born, over):
            if broken(owner, life.as_of(a), case.replay, a):
                for since, until, lacks in lacking.pieces(a, b):
                    if not lacks:
                        yield Excuse(since, until, about=life.name)
