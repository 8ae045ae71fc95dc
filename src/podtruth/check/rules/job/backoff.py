"""`backoff`: a Job replaced a failed pod before its back-off was over.

The wait is 10 s after one failure, and doubles with each further one until a pod succeeds. With
backoffLimitPerIndex, each index has its own. That a pod does come after it is for `progress`.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.job.room import Create, creates
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.job import backoff, fates
from podtruth.model.kinds.job.record import Job
from podtruth.model.lag import Cause, Lag
from podtruth.text import duration

# The controller counts from a whole-second timestamp (getFinishedTime in backoff_utils.go), so its
# wait may end this much early.
ROUNDING = 1.0
# It keeps the count of failures in memory, and adds to it only once its status write has succeeded.
_FORGETS = (Cause.RESTART, Cause.FAULT, Cause.OTHER_RELEASE)
_LONGEST_ROW = 7  # failures, by which the back-off has reached its limit


def check(case: Case, owner: Life[Job]) -> Iterator[Finding]:
    replay, lag, per_index = case.replay, case.lag(owner), owner.first.index_limit is not None
    failures: dict[int | None, list[tuple[float, Life[Pod]]]] = defaultdict(list)
    for pod, span in sorted(fates.counted_failures(owner, replay), key=lambda one: one[1].sure):
        if replay.start < span.sure < FOREVER:
            failures[pod.first.index if per_index else None].append((span.sure, pod))
    if not failures:
        return
    ends = (pod.state.first(lambda p: p and p.phase == "Succeeded") for pod in case.pods(owner))
    successes = [-FOREVER] if per_index else sorted([-FOREVER, *ends])
    for create in creates(case, owner):
        pod, t = create.pod, create.pod.born
        every = failures[pod.first.index if per_index else None]
        heard = bisect_right(every, t if per_index else _seen(create, lag), key=itemgetter(0))
        reset = successes[bisect_right(successes, t) - 1]
        row = every[max(heard - _LONGEST_ROW, 0) : heard]
        row = [(m, p) for m, p in row if _ended(case, p, m, lag) > reset]
        row = [(m, p) for m, p in row if lag.given(m, t).keys().isdisjoint(_FORGETS)]
        if not row:
            continue
        # A watch does not see the controller manager restart, which takes longer than one back-off.
        wait = backoff(1 if replay.header.passive else len(row))
        # Of failures that came in different syncs, it goes by the one that it heard of last.
        failed, last = row[-1]
        if (early := _ended(case, last, failed, lag) + wait - t) > 0:
            text = (
                f"{pod.name} was created {duration(t - failed)} after {last.name} failed, "
                f"where the back-off was {wait:g} s"
            )
            yield about(owner, "backoff", text, start=t, excess=early)


def _seen(create: Create, lag: Lag) -> float:
    """Up to when the controller had heard of its pods: at least until one made room for this."""
    t, places = create.pod.born, max(create.parallelism, 1)
    made_room = create.ends[-places] if len(create.ends) >= places else -FOREVER
    return max(min(made_room, t), lag.oldest_view(t))


def _ended(case: Case, pod: Life[Pod], failed: float, lag: Lag) -> float:
    """The earliest that the controller can take a pod to have ended.

    It goes by when the containers ended, or else by when the pod was last Ready.
    """
    t = max(pod.state.last(lambda p: p and p.ready, failed), pod.born)
    if t <= case.replay.start:
        return -FOREVER
    if case.replay.header.cluster.nodes != "simulated":  # a kubelet tells of an exit a little later
        return lag.oldest_view(t) - ROUNDING
    # A stall of ours may have made it seem later than it was.
    return t - lag.given(lag.oldest_view(t), t).get(Cause.STALL, 0) - ROUNDING


_PROMISE = "The Job should wait longer before each new attempt."
RULE = Rule(check, Sort.STEP, _PROMISE, about=Job)
