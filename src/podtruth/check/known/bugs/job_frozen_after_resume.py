from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import frozen
from podtruth.check.known.causes.wakes import CACHE_SKEW, next_status
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import stretches
from podtruth.model.kinds.job.record import STARTED, Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    ran = owner.state.first(lambda job: job and job.reported("active"))
    resumed = owner.state.map(lambda job: job and not job.suspended and job.reported("Suspended"))
    for a, b in stretches(resumed):
        # The first start time is accepted, and so is one that somebody has cleared the way for.
        started = owner.as_of(a).status.get(STARTED, ran < a or not case.replay.saw_creation(owner))
        if started:
            yield from frozen(case, owner, a, min(b, next_status(case, owner, a + CACHE_SKEW)))


BUG = Bug(
    title="A Job's status freezes once it is suspended and resumed",
    harm="The Job never finishes, and its pods keep their finalizers.",
    cause="The API server refuses the new start time of a resumed Job, and so every later status.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(134521),
    introduced=("1.32.0",),
    fixed=("1.35.0", "1.34.2", "1.33.6", "1.32.10"),
    workaround="Delete the Job, and create it again.",
    symptoms=(
        *wrong(
            "Job",
            low="active ready succeeded failed failedIndexes startTime",
            high="Suspended",
            either="terminating",
        ),
        Symptom("finalizer", "Job"),
    ),
    excuses=excuses,
    circumstance="resumed",
)
