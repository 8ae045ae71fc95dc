"""`unscheduled`: a CronJob started a Job that was not due."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.history.replay import Life
from podtruth.model.counting import Between
from podtruth.model.kinds.cronjob import CronJob, scheduled_for, scheduled_time, times_of
from podtruth.model.kinds.job.record import Job


def check(case: Case, owner: Life[CronJob]) -> Iterator[Finding]:
    replay, lag = case.replay, case.lag(owner)
    for job in filter(replay.saw_creation, replay.dependents(owner, Job)):
        minute = scheduled_for(owner, job)
        if not (minute and owner.first.schedule and job.first.controller == owner.uid):
            continue
        time = scheduled_time(owner, job, minute, replay)
        specs = [spec for spec in lag.views(owner.state, job.born) if spec]
        faults = [_not_due(case, owner, spec, job, time) for spec in specs]
        if faults and all(faults):
            text = f"{job.name} was started {faults[-1]}"
            yield about(owner, "unscheduled", text, start=job.born)


def _not_due(case: Case, owner: Life[CronJob], spec: CronJob, job: Life[Job], time: Between) -> str:
    """By one version of the CronJob. Its controller's clock may be off by the allowed lag."""
    replay, lag, deadline = case.replay, case.lag(owner), spec.starting_seconds
    if spec.suspended:
        return "while it was suspended"
    if replay.local(time.low)[0] > lag.bare.due(job.born):
        return "before its time"
    if time.high < spec.created:
        return "for a time before the CronJob was created"
    if deadline is not None and lag.due(replay.local(time.high)[1] + deadline) < job.born:
        return f"more than its startingDeadlineSeconds of {deadline} after its time"
    if time.high <= spec.reported("lastScheduleTime"):
        return "for a time that had had its Job"
    times = times_of(spec, time.low, time.high)
    if times is not None and next(times, None) is None:
        return "for a time that is not in its schedule"
    return ""


RULE = Rule(check, Sort.STEP, "A CronJob should start a Job only when it is due.", about=CronJob)
