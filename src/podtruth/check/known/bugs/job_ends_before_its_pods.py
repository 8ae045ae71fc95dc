from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import finished_at
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.job.status import DECISIONS

_COUNTS = ("terminating", "succeeded", "failed", "failedIndexes")


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    finished = finished_at(owner)
    if owner.first.finished:  # its pods went before we looked
        yield Excuse(owner.born, FOREVER, owner.first.replicas, field="terminating")
    elif finished < FOREVER:
        lag = case.lag(owner)
        for life in case.pods(owner):
            recent = life.state.during(lag.oldest_view(finished), finished)
            if any(pod and not pod.terminal for pod in recent) and life.deleted <= lag.due(
                finished
            ):
                yield from (Excuse(finished, FOREVER, 1, life.name, field) for field in _COUNTS)
                stopped = life.state.first(lambda pod: not pod or pod.terminal, life.born)
                yield from (Excuse(finished, stopped, 1, "its end", field) for field in DECISIONS)


BUG = Bug(
    title="A Job ends before its pods do, and keeps the counts of that moment",
    harm="Whatever waits for the Job to end goes ahead while its pods still run.",
    cause="A Job is marked as finished while pods still run, and its status is never written "
    "again.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(123775),
    related=(pull(125510),),
    fixed=("1.31.0",),
    workaround="Before you reuse what a Job held, wait for its pods to go.",
    symptoms=(
        *wrong("Job", high="terminating", low="succeeded failedIndexes", either="failed"),
        *wrong("Job", high="Complete Failed", rules="stale invented"),
    ),
    excuses=excuses,
)
