"""Each time that a Deployment's controller changed the size of one of its ReplicaSets."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.reasons import Code, Reason
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet

WHO_SCALED = Reason(Code.NOT_JUDGED, "the history does not say who scaled a ReplicaSet")
# From this release on, a write to the scale subresource shows in managedFields.
_SCALE_IS_TRACKED = (1, 22)


class Resize(NamedTuple):
    t: float
    life: Life[ReplicaSet]
    before: int  # 0 for one that it has just made
    after: ReplicaSet
    specs: list[Deployment]  # each version that the step may rest on
    rescaled: bool  # it is the first for a new `replicas` of the Deployment
    surely_its_own: bool


def resizes(case: Case, owner: Life[Deployment]) -> Iterator[Resize]:
    """Less those that somebody else made, and those that may rest on a spec that we never saw."""
    replay, lag = case.replay, case.lag(owner)
    for life in replay.dependents(owner, ReplicaSet):
        for (_, _, old), (t, _, new) in pairwise(life.state.pieces()):
            before = old.replicas if old else 0
            if new is None or new.replicas == before or new.scaled_by_hand or t <= replay.start:
                continue
            if any(rs and rs.controller != owner.uid for rs in (old, new)):
                continue
            specs = [spec for spec in lag.views(owner.state, t) if spec]
            if specs and (replay.saw_creation(owner) or lag.oldest_view(t) > replay.start):
                rescaled = bool(old and old.sized_for != new.sized_for)
                tracked = new.scaled_by_hand is not None and replay.version >= _SCALE_IS_TRACKED
                # Nobody else changes the annotation along with the size.
                sure = tracked or rescaled or not replay.header.passive
                yield Resize(t, life, before, new, specs, rescaled, sure)
