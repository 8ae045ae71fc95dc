"""`backoff`: a Job replaced a pod that had failed again, without backing off.

Opt-in, because before 1.27 any other change to the Job or its pods cuts the wait short. Those
releases also replace the first failed pod at once, and count the wait from the failure before.
"""

from collections.abc import Iterator
from itertools import pairwise

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.history.replay import Life
from podtruth.model.kinds.job import FIRST_BACKOFF
from podtruth.model.kinds.job.fates import failure_times
from podtruth.model.kinds.job.record import Job
from podtruth.model.lag import Cause
from podtruth.text import duration

# The controller counts from a whole-second timestamp (getFinishedTime in backoff_utils.go), so its
# wait may end this much early.
ROUNDING = 1.0


def check(case: Case, owner: Life[Job]) -> Iterator[Finding]:
    pods, lag = case.pods(owner), case.lag(owner)
    if any(pod.last.phase == "Succeeded" for pod in pods):  # which resets the back-off
        return
    for earlier, failure in pairwise(failure_times(owner, case.replay)):
        successor = next((pod for pod in pods if pod.born > failure), None)
        if successor is None:
            continue
        # A stall of ours may have made the first failure seem later than it was.
        seen_late = lag.given(lag.oldest_view(earlier), earlier).get(Cause.STALL, 0)
        if (early := earlier - seen_late + FIRST_BACKOFF - ROUNDING - successor.born) > 0:
            text = (
                f"{successor.name} was created {duration(successor.born - failure)} after the "
                "second failure in a row, with no back-off"
            )
            yield about(owner, "backoff", text, start=successor.born, excess=early)


_PROMISE = "The Job should wait longer before each new attempt."
RULE = Rule(check, Sort.STEP, _PROMISE, about=Job, opt_in=True)
