"""`backoff`: a Job replaced a pod that had failed again, without backing off.

Opt-in, because before 1.27 any other change to the Job or its pods cuts the wait short. Those
releases also replace the first failed pod at once, and count the wait from the failure before.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import cast

from podtruth.history.replay import Life
from podtruth.kinds.job import FIRST_BACKOFF
from podtruth.kinds.job.fates import failure_times
from podtruth.kinds.job.record import Job
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding, Rule, about, duration

# The controller counts from a whole-second timestamp.
ROUNDING = 1.0


def check(case: Case) -> Iterator[Finding]:
    for owner in case.workloads:
        if not isinstance(owner.first, Job):
            continue
        pods = case.pods(owner)
        for earlier, failure in pairwise(failure_times(cast(Life[Job], owner), case.replay)):
            successor = next((pod for pod in pods if pod.born > failure), None)
            if successor is None or any(p.last.phase == "Succeeded" for p in pods):
                continue
            if (early := earlier + FIRST_BACKOFF - ROUNDING - successor.born) > 0:
                text = (
                    f"{successor.name} was created {duration(successor.born - failure)} after the "
                    "second failure in a row, with no back-off"
                )
                yield about(owner, "backoff", text, start=successor.born, excess=early)


RULE = Rule(check, "The Job should wait longer before each new attempt.", exact=True, opt_in=True)
