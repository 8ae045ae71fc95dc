"""What a CronJob's status should say, from the Jobs that it owns."""

import re
from collections.abc import Iterator
from decimal import Decimal

from podtruth.history.objects import Pod, Workload
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import Json, dig
from podtruth.history.steps import FOREVER, Steps, without_repeats
from podtruth.model.controller import ControllerModel
from podtruth.model.counting import Between, Span, Truth, count, exactly
from podtruth.model.cron import read_cron
from podtruth.model.fields import Time, counts
from podtruth.model.keeping import Keeper, epoch, metadata
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.kinds.job.record import Job

_TIMES = {
    "lastScheduleTime": "its last Job was scheduled for {}",
    "lastSuccessfulTime": "its last success was at {}",
}
_LIMITS = {"Complete": "successfulJobsHistoryLimit", "Failed": "failedJobsHistoryLimit"}
_DURATION_PART = re.compile(r"(\d+\.?\d*|\.\d+)(h|ms|m|s)")  # smaller units are rounded away
_SECONDS = {"h": Decimal(3600), "m": Decimal(60), "s": Decimal(1), "ms": Decimal("0.001")}


class CronJob(Workload, frozen=True, kw_only=True):
    """Its `strategy` is its concurrency policy."""

    # The seconds of a schedule such as `@every 90s`. It is 0 for any other schedule, whose times
    # are whole minutes in every time zone, and None in a history that did not keep the schedule.
    interval: int | None = None
    starting_deadline: bool = False  # it has a startingDeadlineSeconds
    starting_seconds: int | None = None  # which is this
    schedule: str = ""  # empty in a history that kept neither it nor any field below
    zone: str = ""
    suspended: bool = False
    history_limits: dict[str, int] = {}  # by the condition that a Job ends with
    job_labels: dict[str, str] = {}  # of its jobTemplate


def _keep(raw: Json, _: Keeper) -> CronJob:
    spec, status = raw["spec"], raw.get("status") or {}
    times = {name: int(epoch(status.get(name)) or 0) for name in _TIMES}
    return CronJob(
        **metadata(raw),
        strategy=spec.get("concurrencyPolicy", ""),
        interval=_interval(spec.get("schedule", "")),
        starting_deadline="startingDeadlineSeconds" in spec,
        starting_seconds=spec.get("startingDeadlineSeconds"),
        schedule=spec.get("schedule", ""),
        zone=spec.get("timeZone") or "",
        suspended=bool(spec.get("suspend")),
        history_limits={ending: spec[key] for ending, key in _LIMITS.items() if key in spec},
        job_labels=dig(spec, "jobTemplate", "metadata", "labels") or {},
        status=times | {"active": len(status.get("active") or ())},
    )


def _interval(schedule: str) -> int:
    """The controller rounds it down to whole seconds, and takes at least one."""
    _, every, duration = schedule.partition("@every ")
    if not every:
        return 0
    parts = [] if duration.startswith("-") else _DURATION_PART.findall(duration)
    return max(1, int(sum(Decimal(number) * _SECONDS[unit] for number, unit in parts)))


def times_of(spec: CronJob, first: int, last: int) -> Iterator[int] | None:
    """The times of its schedule in a range with both ends. None if they cannot be told.

    `@every` counts from lastScheduleTime, or from the creation. With a startingDeadlineSeconds it
    may count from whenever the controller happens to reconcile.
    """
    if spec.interval:
        if spec.starting_deadline:
            return None
        origin = spec.reported("lastScheduleTime") or int(spec.created)
        return iter(range(first + (origin - first) % spec.interval, last + 1, spec.interval))
    cron = read_cron(spec.schedule, spec.zone)
    return filter(cron.has, range(first + -first % 60, last + 1, 60)) if cron else None


def scheduled_for(owner: Life[CronJob], job: Life[Job]) -> int | None:
    """The start of the minute that a Job is named after. None for one that somebody else made."""
    parent, _, minutes = job.name.rpartition("-")
    own = parent == owner.name and minutes.isdecimal() and len(minutes) == 8
    return int(minutes) * 60 if own else None


def scheduled_time(owner: Life[CronJob], job: Life[Job], minute: int, replay: Replay) -> Between:
    """The second, within the minute of its name, for which a Job was made.

    From 1.28 on, an annotation of the Job says. Before that it follows from the schedule: a cron
    expression gives whole minutes, and `@every` counts from the CronJob's lastScheduleTime, or from
    its creation. That leaves a choice only if the Job came after several times of one minute.

    The schedule is no help if it was not recorded, if it has changed, or if the Job is older than
    the history. Nor is `@every` with a startingDeadlineSeconds: after a missed deadline, the
    controller counts from whenever it happens to reconcile. All that is known then is that a Job
    is not created before its time.
    """
    noted, created = job.first.scheduled, int(job.first.created)
    if noted is not None and minute <= noted < minute + 60:
        return exactly(noted)
    until_created = Between(minute, max(minute, min(created, minute + 59)))
    specs = [spec for _, _, spec in owner.versions(end=job.born)]
    intervals = {spec.interval for spec in specs}
    if not replay.saw_creation(job) or len(intervals) != 1:
        return until_created
    (interval,) = intervals
    if interval == 0:
        return exactly(minute)
    if interval is None or any(spec.starting_deadline for spec in specs):
        return until_created
    origin = specs[-1].reported("lastScheduleTime") or int(owner.first.created)
    if not replay.ordered and specs[-1].reported("lastScheduleTime") >= minute:
        origin -= interval  # the status that tells of this very Job may have been seen first
    times = [t for t in range(minute, minute + 60) if t > origin and (t - origin) % interval == 0]
    if not times:
        return until_created
    return Between(times[0], max(t for t in times if t <= max(created, times[0])))


def running(owner: Life[CronJob], job: Life[Job]) -> Steps[bool]:
    return job.state.map(lambda j: bool(j and j.controller == owner.uid and not j.finished))


def succeeded_at(owner: Life[CronJob], job: Life[Job]) -> float:
    return job.state.first(
        lambda j: j and j.controller == owner.uid and j.completed and j.reported("Complete")
    )


def removed_at_once(owner: Life[CronJob], job: Life[Job], succeeded: float) -> bool:
    """Whether it is the CronJob's own controller that deletes a Job as soon as it has succeeded."""
    keeps_none = owner.as_of(succeeded).history_limits.get("Complete") == 0
    return keeps_none and job.deleted > succeeded and job.last.ttl != 0


def truth(owner: Life[CronJob], replay: Replay) -> dict[str, Truth]:
    jobs = replay.dependents(owner, Job)
    spans = (
        Span(a, b, job.name) for job in jobs for a, b, on in running(owner, job).pieces() if on
    )
    # When each time came to be. Its lower bound is 0 if the controller may not have seen that.
    moments: dict[str, list[tuple[float, Between]]] = {name: [] for name in _TIMES}
    for job in jobs:
        if minute := scheduled_for(owner, job):
            due = scheduled_time(owner, job, minute, replay)
            moments["lastScheduleTime"].append((job.born, due))
        if (t := succeeded_at(owner, job)) < FOREVER:
            # Somebody else may delete a Job before the controller has seen it succeed.
            seen = job.deleted > replay.lag(owner).due(t) or removed_at_once(owner, job, t)
            completed = int(job.as_of(t).completed or 0)
            moments["lastSuccessfulTime"].append((t, Between(completed if seen else 0, completed)))
    truths = {"active": count(spans, "{} Job{s} {were} running")}
    for name, fact in _TIMES.items():
        # One that is older than the history may tell of Jobs that have gone.
        earlier = 0 if replay.saw_creation(owner) else owner.first.reported(name)
        times, values = [-FOREVER], [exactly(earlier)]
        for t, value in sorted(moments[name]):
            low, high = values[-1]
            times.append(t)
            values.append(Between(max(low, value.low), max(high, value.high)))
        truths[name] = Truth(without_repeats(times, values), fact)
        truths[name].show = Time().show
    return truths


KIND = KindModel(
    ResourceModel(group="batch", record=CronJob, keep=_keep, optional=True),
    StatusModel(
        pods=lambda life, replay: [
            p for job in replay.dependents(life, Job) for p in replay.dependents(job, Pod)
        ],
        fields=counts("active") | dict.fromkeys(_TIMES, Time()),
        about="It counts the Jobs that it owns.",
        truth=truth,
        reads=("CronJob", "Job"),
    ),
    ControllerModel(
        through=("Job",),
    ),
)
