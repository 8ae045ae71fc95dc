"""`job-history`: a CronJob kept more finished Jobs than its history limits allow."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged, about, lasting
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.cronjob.schedule import REFUSAL_UNSEEN
from podtruth.history.replay import Life
from podtruth.history.steps import Steps, combine, stretches
from podtruth.model.counting import Span, at_most
from podtruth.model.kinds.cronjob import CronJob
from podtruth.model.kinds.job.record import Job
from podtruth.model.obstacles import obstacles, unheard_until


def check(case: Case, owner: Life[CronJob]) -> Iterator[Finding | Unjudged]:
    replay, lag = case.replay, case.lag(owner)
    for ending, word in (("Complete", "successful"), ("Failed", "failed")):
        for since, until in stretches(_too_many(case, owner, ending)):
            start, end = max(since, replay.start), min(until, replay.end)
            for one in replay.remembered(obstacles, owner):
                if one.start < end:
                    start = max(start, one.end)
            if end <= lag.step_due(start):
                continue
            if end <= unheard_until(owner, replay, start):
                yield Unjudged("job-history", owner, start, end, REFUSAL_UNSEEN)
                continue
            limit = owner.as_of(start).history_limits[ending]
            yield about(
                owner,
                "job-history",
                f"its controller kept more {word} Jobs than its limit of {limit}",
                excess=lag.step_excess(start, end),
                **lasting(replay, owner, start, end),
            )


def _too_many(case: Case, owner: Life[CronJob], ending: str) -> Steps[bool]:
    kept = at_most(
        Span(a, b, job.name)
        for life in case.replay.dependents(owner, Job)
        for a, b, job in life.versions()
        if job.controller == owner.uid and job.reported(ending) and not job.deleting
    )

    def over(spec: CronJob | None, jobs: int) -> bool:
        return bool(spec and not spec.deleting and jobs > spec.history_limits.get(ending, jobs))

    return combine(over, owner.state, kept)


RULE = Rule(check, Sort.STALL, "A CronJob should keep to its history limits.", about=CronJob)
