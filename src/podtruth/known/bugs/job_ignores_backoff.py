"""The controller forgets its count of retries at every sync, so the wait never grows."""

from collections.abc import Iterator

from podtruth.history.replay import Life
from podtruth.kinds.job import FIRST_BACKOFF
from podtruth.kinds.job.fates import failure_times
from podtruth.kinds.job.record import Job
from podtruth.known.entry import Bug, Excuse, Symptom, issue
from podtruth.rules.case import Case


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    for t in failure_times(owner, case.replay)[1:]:
        yield Excuse(t, t + FIRST_BACKOFF)


BUG = Bug(
    title="A Job replaces failing pods with no back-off",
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
