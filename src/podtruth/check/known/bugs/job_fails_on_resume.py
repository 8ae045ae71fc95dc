from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, pull, source, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    failed = owner.state.first(lambda job: job and job.ending)
    before = owner.state.before(failed) if failed < FOREVER else None
    # It failed before any status had said that it was resumed, by the deadline that it still had.
    if not before or before.suspended or not before.reported("Suspended"):
        return
    if before.deadline is not None and case.replay.local(before.deadline)[0] <= failed:
        yield Excuse(failed, FOREVER)


BUG = Bug(
    title="A Job that was suspended past its deadline fails as soon as it is resumed",
    harm="A Job that a queue or a user has suspended fails with DeadlineExceeded, though it "
    "has not run for that long.",
    cause="A sync looks at the deadline before it gives a resumed Job its new start time. So "
    "the time in which it was suspended counts. From 1.36, a suspension clears the start "
    "time.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="unreported",
    related=(pull(134980), source("job/job_controller.go")),
    gates={"MutableSchedulingDirectivesForSuspendedJobs": False},
    workaround="Clear status.startTime while the Job is suspended, as Kueue does.",
    symptoms=wrong("Job", high="Failed FailureTarget", rules="stale invented"),
    excuses=excuses,
)
