"""`parallelism`: a Job created a pod that its spec has no room for, or whose work was over."""

from bisect import bisect_right
from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.job.room import Create, creates
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.job import fates
from podtruth.model.kinds.job.record import Job
from podtruth.model.pods import owns


def check(case: Case, owner: Life[Job]) -> Iterator[Finding]:
    ended = _Ended(case, owner)
    for create in creates(case, owner):
        if fault := _no_room(create, ended):
            pod = create.pod
            text = f"{pod.name} was created {fault}"
            yield about(owner, "parallelism", text, start=pod.born, pod=pod.name)


class _Ended:
    """The work that a Job's controller must know to be over.

    A pod that ends is noted in the status, and then loses its finalizer. For a moment after that,
    an old cache of Jobs and a new one of pods can both lack it, so then it is not counted here.
    """

    def __init__(self, case: Case, owner: Life[Job]) -> None:
        replay, self.lag = case.replay, case.lag(owner)
        self.won = {key: span.sure for key, span in fates.successes(owner, replay).items()}
        self.lost = {key: span.sure for key, span in fates.failed_indexes(owner, replay).items()}
        self.fewest_completions = min(
            (job or owner.first).completions or 0 for job in owner.state.values
        )
        self._won_at = sorted(self.won.values())
        self.first_success = min(self._won_at, default=FOREVER)
        succeeded = (pod for pod in case.pods(owner) if pod.last.phase == "Succeeded")
        self._released = sorted(map(fates.released_at, succeeded))

    def successes(self, t: float) -> int:
        old = bisect_right(self._released, self.lag.oldest_view(t))
        return bisect_right(self._won_at, t) - (bisect_right(self._released, t) - old)

    def index_is_over(self, index: int, t: float) -> bool:
        ended = min(self.won.get(index, FOREVER), self.lost.get(index, FOREVER))
        return ended <= self.lag.oldest_view(t)


def _no_room(create: Create, ended: _Ended) -> str:
    t, index, job = create.pod.born, create.pod.first.index, create.specs[-1]
    beside = f"beside {create.others} other pod{'' if create.others == 1 else 's'}"
    if job.awaits_failure:
        beside += " (a terminating pod counts, under the policy Failed)"
    if not create.parallelism:
        return "while the Job was suspended, had ended or had a parallelism of 0"
    if create.others >= create.parallelism:
        return f"{beside}, with a parallelism of {create.parallelism}"
    if job.completions is None:
        done = ended.first_success <= ended.lag.oldest_view(t)
        return "after a pod had succeeded, with no completions set" if done else ""
    completions = max(spec.completions or 0 for spec in create.specs)
    if job.indexed and index is not None:
        # Lowering completions drops the indexes beyond it, and raising it brings them back.
        if ended.index_is_over(index, t) and index < ended.fewest_completions:
            return f"for the index {index}, which had ended"
        for twin in create.same_index:
            pod = twin.state.at(t)
            if pod and owns(job, pod) and not pod.terminal and (pod.active or job.awaits_failure):
                return f"for the index {index}, beside {twin.name}"
        if index >= completions:
            return f"for the index {index}, with {completions} completions"
        return ""
    if create.others + (won := ended.successes(t)) >= completions:
        return f"{beside}, with {won} of {completions} completions reached"
    return ""


_PROMISE = "A Job should keep to its parallelism, completions and podReplacementPolicy."
RULE = Rule(check, Sort.STEP, _PROMISE, about=Job)
