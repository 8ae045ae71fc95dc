"""A pod's failure is queued behind the Job's back-off, so the status waits as long as the retry."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import failures
from podtruth.check.known.causes.standstill import standstill
from podtruth.check.known.causes.wakes import next_status
from podtruth.check.known.entry import Bug, Excuse, pull, source, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.job import BACKOFF_ROUNDING, OLD_MAX_BACKOFF, backoff
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    for t, in_a_row, success in case.replay.remembered(failures, owner):
        end = min(
            t + min(backoff(in_a_row - 1), OLD_MAX_BACKOFF),
            success,
            next_status(case, owner, t + BACKOFF_ROUNDING),
        )
        if in_a_row > 1:
            yield from standstill(case, owner, t, end)


BUG = Bug(
    title="A Job counts a repeated failure only after its back-off",
    status="unreported",
    related=(pull(114768), pull(60985), source("job/job_controller.go", "1.24.3")),
    fixed=("1.27.0",),
    race=True,  # from 1.23 on, any sync between the two failures ends the back-off
    workaround="Count the pods themselves.",
    symptoms=wrong("Job", high="active ready", low="failed Failed"),
    excuses=excuses,
)
