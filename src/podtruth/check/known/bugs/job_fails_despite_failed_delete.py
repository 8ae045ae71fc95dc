from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import failed_deletes, finished_at
from podtruth.check.known.causes.wakes import next_status
from podtruth.check.known.entry import Bug, Excuse, Function, source, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    """For each pod that still ran as the Job failed, just after a delete had."""
    finished = finished_at(owner)
    if not any(since <= finished <= until for since, until in failed_deletes(case, owner)):
        return
    for life in case.pods(owner):
        if (pod := life.state.at(finished)) and pod.active:
            yield Excuse(finished, next_status(case, owner, finished), about=life.name)


BUG = Bug(
    title="A Job that fails counts a pod as stopped, although it could not delete it",
    harm="That pod runs on for good, while its Job says that none is active.",
    cause="A sync that fails a Job takes every active pod for deleted, whatever the answers were. "
    "The Job has then ended, so the delete is never tried again.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="unreported",
    related=(source("job/job_controller.go", "1.24.3"),),
    fixed=("1.27.0",),
    gates={"JobTrackingWithFinalizers": False},
    workaround="Delete the pods of a failed Job.",
    symptoms=wrong("Job", low="active succeeded", high="failed", rules="stale invented"),
    excuses=excuses,
)
