"""`removed`: a controller deleted a Job that its TTL and its CronJob both say to keep."""

from collections.abc import Iterator
from typing import Any

from podtruth.check.case import Case
from podtruth.check.deleters import Deleter
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Namespace
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.cronjob import CronJob
from podtruth.model.kinds.job.record import STARTED, Job
from podtruth.model.lag import TIMER_ROUNDING

_WHO = Reason(Code.NOT_JUDGED, "nothing says who deleted a Job, and another program may have")


def check(case: Case, job: Life[Job]) -> Iterator[Finding | Unjudged]:
    replay, t = case.replay, job.deleted
    if not replay.start < t < FOREVER or any(
        home.deleted <= t for home in replay.beside(job, Namespace)
    ):
        return
    parent: Life[Any] | None = replay.lives.get(job.last.controller or "")
    if parent and isinstance(parent.first, CronJob) and parent.first.schedule:
        if parent.deleted <= t or _cron_job_may(case, parent, job):
            return
    elif job.last.owners or job.last.ttl is None:
        return
    if _expired(case, job):
        return
    deleter = case.deleters.of(job)
    if deleter is Deleter.UNKNOWN:
        yield Unjudged("removed", job, t, t, _WHO)
    elif deleter is Deleter.CONTROLLER:
        why = "before its ttlSecondsAfterFinished had passed"
        if parent:
            why = f"although the CronJob {parent.name} had no reason to remove it"
        by = "CronJob" if parent and _was_pruning(case, parent, job) else "TTL"
        yield about(job, "removed", f"it was deleted {why}", start=t, controller=by)


def _was_pruning(case: Case, owner: Life[CronJob], job: Life[Job]) -> bool:
    """Either controller may delete a CronJob's Job that has a TTL. Which one had work to do?"""
    if job.last.ttl is None or not job.last.finished:
        return True
    ending = "Complete" if job.last.reported("Complete") else "Failed"
    jobs = (one.state.before(job.deleted) for one in case.replay.dependents(owner, Job))
    kept = sum(bool(one and one.reported(ending)) for one in jobs)
    return kept > owner.as_of(job.deleted).history_limits.get(ending, FOREVER)


def _expired(case: Case, job: Life[Job]) -> bool:
    lag, finished = case.lag(job), job.state.first(lambda j: j and j.finished)
    ttls = [j.ttl for j in lag.views(job.state, job.deleted) if j and j.ttl is not None]
    if not ttls or finished > job.deleted:
        return False
    earliest = lag.oldest_view(finished) - TIMER_ROUNDING
    return job.first.finished or earliest + min(ttls) <= job.deleted


def _cron_job_may(case: Case, owner: Life[CronJob], job: Life[Job]) -> bool:
    """It replaces a Job that runs, or removes one that has enough newer ones of the same ending."""
    t, lag = job.deleted, case.lag(owner)
    specs = [spec for spec in lag.views(owner.state, t) if spec]
    ran = any(j and not j.finished for j in lag.views(job.state, t))
    if ran and any(spec.strategy == "Replace" and not spec.suspended for spec in specs):
        return True
    for ending in ("Complete", "Failed"):
        limits = [spec.history_limits[ending] for spec in specs if ending in spec.history_limits]
        if limits and job.last.reported(ending):
            newer = [
                other
                for other in case.replay.dependents(owner, Job)
                if other is not job
                and any(j and j.reported(ending) for j in lag.views(other.state, t))
                and _order(other.last) >= _order(job.last)
            ]
            return len(newer) >= min(limits)
    return False


def _order(job: Job) -> float:
    """The controller goes by start times, and takes a Job that has none for the newest."""
    return job.reported(STARTED) or FOREVER


_PROMISE = "A Job should be kept for as long as its TTL and its CronJob's history limits say."
RULE = Rule(check, Sort.STEP, _PROMISE, about=Job)
