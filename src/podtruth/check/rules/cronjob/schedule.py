"""`schedule`: a CronJob was due, had no obstacle, and did not start a Job.

A time that passes while it is suspended, or while the policy Forbid holds it back, is still owed
afterwards, unless startingDeadlineSeconds have passed. Times from before the history, or from
before the schedule last changed, are not asked for.

A Job is named after the minute of its time. So `@every 10s` starts one Job a minute, and another
only if that one has been deleted.
"""

from collections.abc import Iterator
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged, about, lasting
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Namespace
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine, stretches
from podtruth.model.counting import Span, at_most
from podtruth.model.fields import Time
from podtruth.model.kinds.cronjob import CronJob, running, scheduled_for, times_of
from podtruth.model.kinds.job.record import Job
from podtruth.model.obstacles import obstacles, unheard_until
from podtruth.model.obstacles.retries import retry_delay

REFUSAL_UNSEEN = Reason(
    Code.PROGRESS_NOT_JUDGED,
    "a controller took no step, and an Event that tells of a refusal may have been dropped",
)
_UNREADABLE = Reason(
    Code.NOT_JUDGED,
    "its times depend on the controller manager's time zone (set spec.timeZone), or it has "
    "`@every` with startingDeadlineSeconds, or a schedule that podtruth cannot read",
)
_REFUSED = Reason(Code.NOT_JUDGED, "its Job was refused, or another Job had that name")


class _Free(NamedTuple):
    """What its next time follows from, while nothing holds it back."""

    spec: CronJob  # the first version with this schedule and deadline
    after: float  # on our clock: no earlier time is owed


def check(case: Case, owner: Life[CronJob]) -> Iterator[Finding | Unjudged]:
    replay = case.replay
    if not owner.first.schedule or replay.clock is None:
        return
    end = min(replay.end, owner.deleted, *(n.deleted for n in replay.beside(owner, Namespace)))
    for since, until, free in _freedom(owner, replay).pieces(max(owner.born, replay.start), end):
        if free is None:
            continue
        first, last = free.after + replay.clock[1], until + replay.clock[0]
        times = times_of(free.spec, int(first) + 1, int(last))
        if times is None:
            yield Unjudged("schedule", owner, since, until, _UNREADABLE)
        elif report := _missed(case, owner, free.spec, times, since, until):
            yield report


def _freedom(owner: Life[CronJob], replay: Replay) -> Steps[_Free | None]:
    jobs = [job for job in replay.dependents(owner, Job) if scheduled_for(owner, job)]
    active = at_most(Span(a, b, "") for job in jobs for a, b in stretches(running(owner, job)))
    births = sorted({job.born for job in jobs})
    last_birth = Steps([-FOREVER, *births], [-FOREVER, *births])
    timing = owner.state.map(lambda c: c and (c.schedule, c.zone, c.starting_seconds)).times
    changed = Steps(timing, timing)

    def free(spec: CronJob | None, runs: int, born: float, since: float) -> _Free | None:
        if spec is None or spec.suspended or (runs and spec.strategy == "Forbid"):
            return None
        return _Free(owner.as_of(since), max(replay.start, since, born))

    return combine(free, owner.state, active, last_birth, changed)


def _missed(
    case: Case,
    owner: Life[CronJob],
    spec: CronJob,
    times: Iterator[int],
    since: float,
    until: float,
) -> Finding | Unjudged | None:
    """For the first of these times that it owed a Job. None was started from `since` to `until`."""
    replay, lag = case.replay, case.lag(owner)
    named = case.once(_jobs_by_name)
    collided = FOREVER  # since when a finished Job has had the name that it wants
    may_have_collided = since <= replay.start and 0 < (spec.interval or 0) < 60
    if may_have_collided and any(job.first.finished for job in replay.dependents(owner, Job)):
        collided = replay.start
    for time in times:
        earliest, latest = replay.local(time)
        start = max(latest, since)
        if spec.starting_seconds is not None and earliest + spec.starting_seconds < lag.due(start):
            continue  # its controller may rightly get to it too late
        namesakes = named.get((spec.namespace, f"{spec.name}-{time // 60}"), ())
        if holder := next((j for j in namesakes if j.born <= start and j.gone > earliest), None):
            if holder.last.controller != owner.uid:
                return Unjudged("schedule", owner, start, until, _REFUSED)
            if holder.as_of(start).finished:
                collided = min(collided, start)
            continue
        if collided < start:  # each sync since then has failed, and put off the next
            start += retry_delay(owner, replay, collided, start)
        for one in replay.remembered(obstacles, owner):
            if one.start < until and one.end > start:
                start = one.end
        if until <= lag.step_due(start):
            return None
        # Older histories have the audit log's refusals of pods, and not those of Jobs.
        told = (t for t, event in replay.events_about(owner) if event.reason.startswith("Failed"))
        if replay.header.audited and any(lag.oldest_view(start) <= t for t in told):
            return Unjudged("schedule", owner, start, until, _REFUSED)
        if until <= unheard_until(owner, replay, start):
            return Unjudged("schedule", owner, start, until, REFUSAL_UNSEEN)
        return about(
            owner,
            "schedule",
            f"its controller did not start the Job that was due at {Time().show(time)}",
            excess=lag.step_excess(start, until),
            **lasting(replay, owner, start, until),
        )
    return None


def _jobs_by_name(replay: Replay) -> dict[tuple[str, str], list[Life[Job]]]:
    found: dict[tuple[str, str], list[Life[Job]]] = {}
    for job in replay.of_kind(Job):
        found.setdefault((job.first.namespace, job.name), []).append(job)
    return found


RULE = Rule(check, Sort.STALL, "A CronJob should start a Job when it is due.", about=CronJob)
