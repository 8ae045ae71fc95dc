"""A finished pod that a StatefulSet has deleted, and that a finalizer keeps in place."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.refusals import held_names
from podtruth.check.known.entry import Excuse
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def held_pods(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    return (Excuse(a, b, about=name) for a, b, name in held_names(owner, case.replay))
