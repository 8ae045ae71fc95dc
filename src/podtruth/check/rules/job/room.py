"""The pods that a Job had when it created another, for the rules about its creates."""

from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.model.kinds.job.record import Job
from podtruth.model.pods import owns


class Create(NamedTuple):
    pod: Life[Pod]
    specs: list[Job]  # the versions of the Job that its controller's cache may have held
    # When each earlier pod gave up its place, in order. The next create adds to both lists.
    ends: list[float]
    same_index: list[Life[Pod]]

    @property
    def others(self) -> int:
        """How many pods still took up a place."""
        return len(self.ends) - bisect_right(self.ends, self.pod.born)

    @property
    def parallelism(self) -> int:
        return max(0 if job.suspended or job.ending else job.replicas for job in self.specs)


def creates(case: Case, owner: Life[Job]) -> Iterator[Create]:
    """A controller waits until it has seen its own creates, so no cache of its lacks one of them.

    An old cache can only show a pod as still running. That makes it create fewer, and never more.
    """
    if owner.first.foreign:
        return
    lag = case.lag(owner)
    ends: list[float] = []
    by_index: dict[int | None, list[Life[Pod]]] = defaultdict(list)
    for pod in sorted(case.pods(owner), key=lambda pod: pod.born):
        if pod.first.controller != owner.uid:  # it was adopted
            continue
        specs = [job for job in lag.views(owner.state, pod.born) if job]
        if specs and case.made_by(owner, pod):
            yield Create(pod, specs, ends, by_index[pod.first.index])
        insort(ends, _gives_way(owner.first, pod))
        by_index[pod.first.index].append(pod)


def _gives_way(job: Job, life: Life[Pod]) -> float:
    """From when another pod may take its place. podReplacementPolicy says if deletion is enough."""

    def gone(pod: Pod | None) -> bool:
        if pod is None or pod.terminal or not owns(job, pod):
            return True
        return pod.deleting and not job.awaits_failure

    return life.state.first(gone, life.born)
