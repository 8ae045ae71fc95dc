"""A StatefulSet that is scaled down while some of its pods are Ready and not yet available."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.timers import Wait, waits
from podtruth.history.replay import Life
from podtruth.history.steps import stretches
from podtruth.model.kinds.statefulset import StatefulSet


def young_surplus(case: Case, owner: Life[StatefulSet]) -> Iterator[tuple[float, Wait]]:
    """Each pod that an ordered set no longer wanted while it waited, and since when."""
    for wait in case.replay.remembered(waits, owner) if owner.first.ordered else ():
        unwanted = owner.state.map(lambda s, pod=wait.pod: s and not s.wants(pod))  # type: ignore[misc]
        for a, b in stretches(unwanted):
            if max(a, wait.began) < min(wait.latest, wait.over) < b or a < wait.latest < b:
                yield max(a, wait.began), wait


def without_a_timer(owner: Life[StatefulSet], wait: Wait) -> bool:
    """No timer is set once as many pods are available as are wanted."""
    spec = owner.as_of(wait.earliest)
    later = owner.as_of(wait.latest)
    return any(s.reported("availableReplicas") == s.replicas for s in (spec, later))
