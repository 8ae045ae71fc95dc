"""An update came to rest with an old pod whose ordinal is not below the partition.

The API calls the partition an ordinal. The controller counts it from `ordinals.start`, and so do
the other rules. The catalogue has the difference as a pitfall.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.history.objects import ControllerRevision, Pod
from podtruth.history.replay import Life
from podtruth.history.steps import Steps, combine, stretches
from podtruth.model.counting import Between, Span, at_most
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.pods import owned

PARTITION = "partition"  # the field of its findings


def stops_at_partition(case: Case, owner: Life[StatefulSet]) -> Iterator[Finding]:
    replay, lag = case.replay, case.lag(owner)
    for a, b in stretches(held_back(case, owner)):
        start, end = max(a, replay.start), min(b, replay.end, owner.deleted)
        if lag.is_late(start, end):
            spec = owner.as_of(start)
            yield about(
                owner,
                "progress",
                f"its partition, {spec.partition}, kept the pods below ordinal "
                f"{spec.first_ordinal + spec.partition} on an old template",
                field=PARTITION,
                excess=lag.excess(start, end),
                **lasting(replay, owner, start, end),
            )


def held_back(case: Case, owner: Life[StatefulSet]) -> Steps[bool]:
    """While all pods are available, and an old one is between the two readings of the partition."""
    if not any(spec.first_ordinal and spec.partition for _, _, spec in owner.versions()):
        return Steps.constant(False)
    templates = {
        r.name: r.first.template for r in case.replay.dependents(owner, ControllerRevision)
    }
    old = at_most(
        Span(since, until, pod.name)
        for a, b, pod in owned(owner, case.replay, Pod)
        for since, until, spec in owner.versions(a, b)
        if spec.strategy == "RollingUpdate"
        and spec.wants(pod.name)
        and 0 <= (spec.ordinal(pod.name) or 0) - spec.partition < spec.first_ordinal
        and templates.get(pod.revision, spec.template) != spec.template
    )

    def rests(spec: StatefulSet | None, left: int, available: Between) -> bool:
        return bool(spec and left and available.low >= spec.replicas)

    return combine(rests, owner.state, old, case.fields(owner)["availableReplicas"].truth.steps)
