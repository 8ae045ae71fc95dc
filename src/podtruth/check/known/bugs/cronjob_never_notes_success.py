from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import TICK
from podtruth.model.kinds.cronjob import CronJob
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[CronJob]) -> Iterator[Excuse]:
    """For as long as it has never been set."""
    until = owner.state.first(lambda tick: tick and tick.reported("lastSuccessfulTime"))
    for job in case.replay.dependents(owner, Job):
        if completed := job.last.completed:
            since = job.state.first(lambda j: j and j.completed)
            yield Excuse(since, until - TICK, int(completed), about="the last success")


BUG = Bug(
    title="A CronJob never sets its lastSuccessfulTime",
    harm="Monitoring that reads lastSuccessfulTime sees a CronJob that has never succeeded.",
    cause="The field was added to the API in 1.21, and its controller was taught to fill it in "
    "1.22.",
    function=Function("syncCronJob", "pkg/controller/cronjob/cronjob_controllerv2.go"),
    status="reported",
    url=pull(102642),
    related=(issue(75674),),
    fixed=("1.22.0",),
    workaround="Read the completionTime of the Jobs that it owns.",
    symptoms=wrong("CronJob", low="lastSuccessfulTime"),
    excuses=excuses,
)
