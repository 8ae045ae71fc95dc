from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import stretches
from podtruth.model.kinds.cronjob import CronJob, running, scheduled_for
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[CronJob]) -> Iterator[Excuse]:
    for job in case.replay.dependents(owner, Job):
        if not scheduled_for(owner, job):
            yield from (Excuse(a, b, about=job.name) for a, b in stretches(running(owner, job)))


BUG = Bug(
    title="A CronJob leaves a Job that was created from it by hand out of status.active",
    harm="A scheduled Job can run beside the manual one, even under concurrencyPolicy Forbid.",
    cause="The controller lists only the Jobs that it made, though it owns those made from it too.",
    function=Function("syncCronJob", "pkg/controller/cronjob/cronjob_controllerv2.go"),
    status="reported",
    url=issue(115335),
    workaround="List the Jobs that it owns. Its concurrencyPolicy does not cover such a Job.",
    symptoms=wrong("CronJob", low="active", rules="stale invented"),
    excuses=excuses,
)
