"""A finished pod that a StatefulSet has deleted, and that a finalizer keeps in place."""

from collections.abc import Iterator

from podtruth.history.replay import Life
from podtruth.kinds.statefulset import StatefulSet
from podtruth.known.causes.refusals import held_names
from podtruth.known.entry import Excuse
from podtruth.rules.case import Case


def held_pods(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    return (Excuse(a, b, about=name) for a, b, name in held_names(owner, case.replay))
