"""What a CronJob's status should say, from the Jobs that it owns."""

from podtruth.history.objects import Pod, Workload
from podtruth.history.replay import Life, Replay
from podtruth.history.selectors import Json
from podtruth.history.steps import FOREVER, Steps, without_repeats
from podtruth.kinds.job.record import Job
from podtruth.truth.controller import ControllerModel
from podtruth.truth.counting import Between, Span, Truth, count, exactly
from podtruth.truth.fields import Time, counts
from podtruth.truth.keeping import Keeper, epoch, metadata
from podtruth.truth.kind import KindModel, ResourceModel, StatusModel

_TIMES = {
    "lastScheduleTime": "its last Job was scheduled for {}",
    "lastSuccessfulTime": "its last success was at {}",
}


class CronJob(Workload, frozen=True, kw_only=True):
    """Its `strategy` is its concurrency policy."""


def _keep(raw: Json, _: Keeper) -> CronJob:
    status = raw.get("status") or {}
    times = {name: int(epoch(status.get(name)) or 0) for name in _TIMES}
    return CronJob(
        **metadata(raw),
        strategy=raw["spec"].get("concurrencyPolicy", ""),
        status=times | {"active": len(status.get("active") or ())},
    )


def scheduled_for(owner: Life[CronJob], job: Life[Job]) -> int | None:
    """Its controller names a Job after its minute. None for one that somebody else made."""
    parent, _, minutes = job.name.rpartition("-")
    own = parent == owner.name and minutes.isdecimal() and len(minutes) == 8
    return int(minutes) * 60 if own else None


def running(owner: Life[CronJob], job: Life[Job]) -> Steps[bool]:
    return job.state.map(lambda j: bool(j and j.controller == owner.uid and not j.finished))


def truth(owner: Life[CronJob], replay: Replay) -> dict[str, Truth]:
    jobs = replay.dependents(owner, Job)
    spans = (
        Span(a, b, job.name) for job in jobs for a, b, on in running(owner, job).pieces() if on
    )
    # When each time came to be, and whether its controller is sure to have seen that.
    moments: dict[str, list[tuple[float, int, bool]]] = {name: [] for name in _TIMES}
    for job in jobs:
        if due := scheduled_for(owner, job):
            moments["lastScheduleTime"].append((job.born, due, True))
        if (t := job.state.first(lambda j: j and j.completed and j.reported("Complete"))) < FOREVER:
            seen = bool(due) and job.deleted > replay.lag(owner).due(t)
            moments["lastSuccessfulTime"].append((t, int(job.as_of(t).completed or 0), seen))
    truths = {"active": count(spans, "{} Job{s} {were} running")}
    for name, fact in _TIMES.items():
        # One that is older than the history may tell of Jobs that have gone.
        earlier = 0 if replay.saw_creation(owner) else owner.first.reported(name)
        times, values = [-FOREVER], [exactly(earlier)]
        for t, value, sure in sorted(moments[name]):
            low, high = values[-1]
            times.append(t)
            values.append(Between(max(low, value * sure), max(high, value)))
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
        about="It counts the Jobs that it owns. Whether a Job was due is not judged.",
        truth=truth,
        reads=("CronJob", "Job"),
    ),
    ControllerModel(
        through=("Job",),
    ),
)
