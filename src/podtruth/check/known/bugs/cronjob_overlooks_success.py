from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, TICK, following
from podtruth.model.kinds.cronjob import (
    CronJob,
    removed_at_once,
    scheduled_for,
    succeeded_at,
)
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[CronJob]) -> Iterator[Excuse]:
    said = case.fields(owner)["lastSuccessfulTime"].reported
    for job in case.replay.dependents(owner, Job):
        t = succeeded_at(owner, job)
        # 1.24 still notes the success of a Job that was made by hand.
        by_hand = not scheduled_for(owner, job) and case.replay.version >= (1, 25)
        if t < FOREVER and (by_hand or removed_at_once(owner, job, t)):
            # The field keeps what it had, until it is next set.
            kept, until = said.at(t) or 0, following(said.times, case.lag(owner).due(t))
            yield Excuse(t, until - TICK, int(job.last.completed or 0) - kept, "the last success")


BUG = Bug(
    title="A CronJob overlooks the success of a Job that it does not keep, or did not start",
    harm="Monitoring that reads lastSuccessfulTime raises an alarm about a CronJob that did "
    "succeed.",
    cause="The controller notes the success of a Job only as it takes that Job out of "
    "status.active. One that was made by hand was never there, and one that it does not "
    "keep has been taken out already.",
    function=Function("syncCronJob", "pkg/controller/cronjob/cronjob_controllerv2.go"),
    status="reported",
    url=issue(118276),
    related=(pull(118530), pull(122025)),
    introduced=("1.22.0",),
    fixed=("1.28.0",),
    workaround="Keep at least one successful Job, and read its completionTime.",
    symptoms=wrong("CronJob", low="lastSuccessfulTime"),
    excuses=excuses,
)
