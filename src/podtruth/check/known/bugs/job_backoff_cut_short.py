from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import early_creates, failures
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, pull, source
from podtruth.history.replay import Life
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    for failure in case.replay.remembered(failures, owner):
        # From 1.23, the later failures have a bug of their own.
        if failure.in_a_row == 1 or case.replay.version < (1, 23):
            yield early_creates(case, owner, failure)


BUG = Bug(
    title="A Job replaces its first failed pod at once, and later ones too soon",
    harm="A Job uses up its backoffLimit sooner than the documented back-off allows, so a "
    "short outage can fail it.",
    cause="The back-off is that of the work queue, and begins only when a sync has seen a "
    "failure. That same sync replaces the pod. After a later failure, any change to the "
    "Job or its pods brings a sync, which does not wait either.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="unreported",
    related=(pull(114768), source("job/job_controller.go", "1.24.3")),
    fixed=("1.27.0",),
    workaround="Have the container wait before it exits with an error.",
    symptoms=(Symptom("backoff", "Job"),),
    excuses=excuses,
)
