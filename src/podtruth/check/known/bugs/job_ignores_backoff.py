from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import early_creates, failures
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.history.replay import Life
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    for failure in case.replay.remembered(failures, owner):
        if failure.in_a_row > 1:
            yield early_creates(case, owner, failure)


BUG = Bug(
    title="A Job replaces failing pods with no back-off",
    harm="A Job uses up its backoffLimit in seconds, so a short outage can fail it.",
    cause="The controller forgets its count of retries at every sync, so the wait never grows.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(114391),
    introduced=("1.23.0",),  # it was backported to patch releases that we have not identified
    fixed=("1.27.0",),
    workaround="Have the container wait before it exits with an error.",
    symptoms=(
        Symptom("backoff", "Job"),
        Symptom("claim", "Job", "a third pod within 4 s of the second failure"),
    ),
    excuses=excuses,
    circumstance="failing-repeatedly",
)
