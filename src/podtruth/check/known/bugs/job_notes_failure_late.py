from collections.abc import Iterator

from podtruth.check.case import Case, Field
from podtruth.check.known.causes.jobs import failures, frozen
from podtruth.check.known.causes.wakes import next_status
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, pull, source, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.job import BACKOFF_ROUNDING, OLD_MAX_BACKOFF, backoff
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    failed = case.fields(owner)["failed"]
    for t, in_a_row, success in case.replay.remembered(failures, owner):
        end = min(
            t + min(backoff(in_a_row - 1), OLD_MAX_BACKOFF),
            success,
            next_status(case, owner, t + BACKOFF_ROUNDING),
            _counted_at(failed, t),
        )
        # Only a sync that has seen an earlier failure begins a back-off.
        if in_a_row > 1 and failed.reported.at(case.lag(owner).due(t)):
            yield from frozen(case, owner, t, end)


def _counted_at(failed: Field, t: float) -> float:
    """When a sync had counted the pods that had failed by `t`. That sync owed all the rest too."""
    pods = failed.truth.steps.at(t).high
    return failed.reported.first(lambda said: said is not None and said >= pods, t)


BUG = Bug(
    title="A Job counts a repeated failure only after its back-off",
    harm="The Job reports a failed pod as active for as long as the back-off lasts.",
    cause="A pod's failure is queued behind the Job's back-off, so the status waits as long as "
    "the retry.",
    function=Function("updatePod", "pkg/controller/job/job_controller.go"),
    status="unreported",
    related=(pull(114768), pull(60985), source("job/job_controller.go", "1.24.3")),
    fixed=("1.27.0",),
    race=True,  # from 1.23 on, any sync between the two failures ends the back-off
    workaround="Count the pods themselves.",
    symptoms=(
        *wrong("Job", high="active ready", low="failed Failed FailureTarget"),
        Symptom("finalizer", "Job"),
    ),
    excuses=excuses,
)
