"""`concurrency`: a CronJob that forbids or replaces running Jobs started one beside another."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.history.replay import Life
from podtruth.model.kinds.cronjob import CronJob, running, scheduled_for
from podtruth.model.kinds.job.record import Job


def check(case: Case, owner: Life[CronJob]) -> Iterator[Finding]:
    replay, lag = case.replay, case.lag(owner)
    jobs = [job for job in replay.dependents(owner, Job) if scheduled_for(owner, job)]
    for new in filter(replay.saw_creation, jobs):
        policies = {spec.strategy for spec in lag.views(owner.state, new.born) if spec}
        if not policies or "Allow" in policies:
            continue
        for old in jobs:
            if old.deleted > new.born and all(lag.views(running(owner, old), new.born)):
                policy = owner.as_of(new.born).strategy
                text = f"{new.name} was started while {old.name} ran, under the policy {policy}"
                yield about(owner, "concurrency", text, start=new.born)


RULE = Rule(check, Sort.STEP, "A CronJob should keep to its concurrencyPolicy.", about=CronJob)
