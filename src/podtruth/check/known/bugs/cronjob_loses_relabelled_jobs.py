from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import combine, stretches
from podtruth.model.kinds.cronjob import (
    CronJob,
)
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[CronJob]) -> Iterator[Excuse]:
    for job in case.replay.dependents(owner, Job):
        for since, until in stretches(combine(_is_lost, owner.state, job.state)):
            yield Excuse(since, until, about=job.name, field="active")
            yield Excuse(since, until, rule="job-history")
            if owner.as_of(since).strategy == "Forbid":  # it waits for that Job to end
                yield Excuse(since, until, rule="schedule")
            if completed := job.last.completed:
                yield Excuse(since, until, int(completed), "the last success", "lastSuccessfulTime")


def _is_lost(spec: CronJob | None, job: Job | None) -> bool:
    return bool(spec and job and job.finished and not spec.job_labels.items() <= job.labels.items())


BUG = Bug(
    title="A CronJob loses track of its Jobs when the labels of its jobTemplate change",
    harm="The Jobs with the old labels are never removed by the history limits.",
    cause="The controller looks for its Jobs by the labels that its jobTemplate has now.",
    function=Function("getJobsToBeReconciled", "pkg/controller/cronjob/cronjob_controllerv2.go"),
    status="reported",
    url=issue(106496),
    related=(pull(107997),),
    introduced=("1.21.0",),
    fixed=("1.24.0",),  # it may have been backported to patch releases
    workaround="Delete the Jobs that have the old labels.",
    symptoms=(
        *wrong("CronJob", high="active", low="lastSuccessfulTime"),
        Symptom("job-history", "CronJob"),
        Symptom("schedule", "CronJob"),
    ),
    excuses=excuses,
)
