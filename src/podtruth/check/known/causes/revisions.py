"""A StatefulSet's update that was called complete too early, which also undoes its partition."""

from collections.abc import Callable, Iterator
from operator import methodcaller

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import holding
from podtruth.check.known.entry import Excuse
from podtruth.history.replay import Life
from podtruth.model.counting import exactly
from podtruth.model.kinds.statefulset import StatefulSet

# Whether a bug explains a write that moved the current revision, given that write and its time.
Test = Callable[[StatefulSet, float], bool]


def all_ready(write: StatefulSet) -> bool:
    """Whether every pod that a status counts is up to date and Ready."""
    counts = {write.reported(f) for f in ("replicas", "readyReplicas", "updatedReplicas")}
    return len(counts) == 1


def wanted_at(case: Case, owner: Life[StatefulSet], t: float) -> set[int]:
    """The `replicas` of each spec that a write may rest on."""
    return {spec.replicas for spec in case.lag(owner).views(owner.state, t) if spec}


def advanced_early(case: Case, owner: Life[StatefulSet], by_this_bug: Test) -> Iterator[Excuse]:
    """The status goes on naming that revision, until the truth catches up or it names another."""
    field = case.fields(owner)["currentRevision"]
    for since, until, named in field.reported.pieces(owner.born):
        write = owner.as_of(since)
        if named and write.current_revision == write.update_revision and by_this_bug(write, since):
            caught_up = field.truth.steps.first(methodcaller("allows", named), since)
            yield from holding(field, exactly(named), since, min(until, caught_up))


def completed_early(case: Case, owner: Life[StatefulSet], by_this_bug: Test) -> Iterator[Excuse]:
    """Pods below the partition get the current revision, for as long as that stays current."""
    current = owner.state.map(lambda s: s.current_revision if s else "")
    for since, until, revision in current.pieces(owner.born):
        write = owner.as_of(since)
        moved = revision and current.before(since)
        if not (moved and write.partition and by_this_bug(write, since)):
            continue
        for pod in case.pods(owner):
            if since < pod.born < case.lag(owner).due(until) and pod.first.revision == revision:
                yield Excuse(pod.born, pod.born, about=pod.name)
