"""A StatefulSet's update that was called complete too early, which undoes its partition."""

from collections.abc import Callable, Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Excuse
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def completed_early(
    case: Case, owner: Life[StatefulSet], by_this_bug: Callable[[StatefulSet], bool]
) -> Iterator[Excuse]:
    """Pods below the partition get the current revision, for as long as that stays current."""
    current = owner.state.map(lambda s: s.current_revision if s else "")
    for since, until, revision in current.pieces(owner.born):
        write = owner.as_of(since)
        if not (revision and current.before(since) and write.partition and by_this_bug(write)):
            continue
        for pod in case.pods(owner):
            if since < pod.born < case.lag(owner).due(until) and pod.first.revision == revision:
                yield Excuse(pod.born, pod.born, about=pod.name)
