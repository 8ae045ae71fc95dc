"""A Deployment that was once complete goes on saying so until its controller has a cause not to.

That is a new ReplicaSet, a pause, or a count that moves on while old pods are left.
"""

from collections.abc import Iterator
from itertools import pairwise

from podtruth.check.case import Case
from podtruth.history.replay import Life
from podtruth.history.steps import following
from podtruth.model.kinds.deployment.progressing import REASON, Deployment
from podtruth.model.kinds.replicaset import ReplicaSet


def still_called_complete(
    case: Case, owner: Life[Deployment]
) -> Iterator[tuple[float, float, Deployment]]:
    """From each change of the template until the next such cause, with the spec at that change."""
    births = sorted(life.born for life in case.replay.dependents(owner, ReplicaSet))
    versions = list(owner.versions())
    steps = [
        t
        for (_, _, before), (t, _, now) in pairwise(versions)
        if now.complete
        or (now.paused and now.acknowledged)
        or (
            now.progressed(before)
            and before.acknowledged
            and now.reported("replicas") != now.reported("updatedReplicas")
        )
    ]
    for (_, _, before), (t, _, now) in pairwise(versions):
        if now.template != before.template and now.reported(REASON):
            yield t, min(following(births, t), following(steps, t)), now
