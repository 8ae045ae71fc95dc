from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, pull, source, wrong
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, stretches
from podtruth.model.kinds.cronjob import CronJob, running, scheduled_for, scheduled_time
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[CronJob]) -> Iterator[Excuse]:
    """For a Job that was started just as its CronJob was suspended.

    The status is written straight after the create. So a suspension that comes once the Job's pod
    runs is too late to be the cause.
    """
    replay, lag = case.replay, case.lag(owner)
    suspensions = list(stretches(owner.state.map(lambda it: it and it.suspended)))
    for job in filter(replay.saw_creation, replay.dependents(owner, Job)):
        if not (minute := scheduled_for(owner, job)):
            continue
        pods = replay.dependents(job, Pod)
        starts = (pod.state.first(lambda it: it and it.phase != "Pending") for pod in pods)
        latest = min(lag.due(job.born), min(starts, default=FOREVER))
        time = scheduled_time(owner, job, minute, replay)
        for since, resumed in suspensions:
            behind = time.high - owner.as_of(since).reported("lastScheduleTime")
            if lag.oldest_view(job.born) <= since < latest and behind > time.high - time.low:
                yield Excuse(job.born, resumed, behind, job.name, "lastScheduleTime")
                for a, b in stretches(running(owner, job)):
                    yield Excuse(a, b, about=job.name, field="active")


BUG = Bug(
    title="A CronJob that is suspended just as it starts a Job never notes that Job",
    harm="The Job runs, while status.active and lastScheduleTime leave it out.",
    cause="The write of the status that follows the create conflicts with the suspension. The "
    "retry returns early for a suspended CronJob, and a Job that is not in the status only gets "
    "the warning UnexpectedJob.",
    function=Function("syncCronJob", "pkg/controller/cronjob/cronjob_controllerv2.go"),
    status="unreported",
    related=(pull(112116), source("cronjob/cronjob_controllerv2.go")),
    race=True,
    workaround="After you suspend a CronJob, list the Jobs that it owns.",
    symptoms=wrong("CronJob", low="active lastScheduleTime", rules="stale invented"),
    excuses=excuses,
)
