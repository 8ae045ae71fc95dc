"""`concurrency`: a CronJob that forbids or replaces running Jobs started one beside another."""

from collections.abc import Iterator
from typing import cast

from podtruth.history.replay import Life
from podtruth.kinds.cronjob import CronJob, running, scheduled_for
from podtruth.kinds.job.record import Job
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding, Rule, about


def check(case: Case) -> Iterator[Finding]:
    replay = case.replay
    for life in case.workloads:
        if not isinstance(life.first, CronJob):
            continue
        owner = cast(Life[CronJob], life)
        jobs = [job for job in replay.dependents(owner, Job) if scheduled_for(owner, job)]
        for new in filter(replay.saw_creation, jobs):
            since = new.born - replay.budget
            policies = {spec.strategy for spec in owner.state.during(since, new.born) if spec}
            for old in jobs if policies and "Allow" not in policies else ():
                if old.deleted > new.born and all(running(owner, old).during(since, new.born)):
                    policy = owner.as_of(new.born).strategy
                    text = f"{new.name} was started while {old.name} ran, under the policy {policy}"
                    yield about(owner, "concurrency", text, start=new.born)


RULE = Rule(check, "A CronJob should keep to its concurrencyPolicy.", exact=True, looks_back=True)
