from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import failures, frozen
from podtruth.check.known.causes.standstill import holding
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, wrong
from podtruth.history.objects import Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import Steps, combine, stretches
from podtruth.model.counting import Between, count, exactly
from podtruth.model.kinds.job import BACKOFF_ROUNDING, backoff
from podtruth.model.kinds.job.fates import successes
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.job.status import BATCH_SECONDS, truth
from podtruth.model.pods import owned, terminating


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    fields, replay = case.fields(owner), case.replay
    short = replay.remembered(_short, owner)
    ready = fields["ready"].truth.steps if "ready" in fields else Steps.constant(exactly(0))
    refused = combine(
        lambda waits, n: waits and n.high and replay.has("JobManagedBy"), short, ready
    )
    for t, in_a_row, success in replay.remembered(failures, owner):
        end = min(t + backoff(in_a_row) + BACKOFF_ROUNDING, success)
        for a, b in stretches(short):
            if a < end and b > t:  # a sync that began in this time may write a batch later
                since, until = max(a, t), min(b, end) + BATCH_SECONDS
                for one in holding(fields["active"], exactly(0), since, until):
                    yield one
                    # The same write has the pods that are ready, which is then more than `active`.
                    yield one._replace(field="ready", direction="high", rule="contradiction")
        for a, b in stretches(refused):
            if a < end and b > t:
                yield from frozen(case, owner, max(a, t), min(b, end))


def _short(owner: Life[Job], replay: Replay) -> Steps[bool]:
    """Whether it has a pod to create."""

    def short(job: Job | None, active: Between, done: Between, stopping: Between) -> bool:
        if job is None or job.suspended or job.ending or job.deleting:
            return False
        left = job.replicas if job.completions is None else job.completions - done.low
        return active.low + stopping.low * job.awaits_failure < min(job.replicas, left)

    truths = replay.remembered(truth, owner)
    stopping = terminating(owned(owner, replay, Pod)).steps
    done = count(successes(owner, replay).values(), "").steps
    return combine(short, owner.state, truths["active"].steps, done, stopping)


BUG = Bug(
    title="A Job reports no active pods, or stops reporting, while it backs off",
    harm="Queues and monitoring see wrong counts for a Job whose pods are running.",
    cause="While a replacement waits out its back-off, `active` is computed as 0. Newer API "
    "servers refuse that status if a pod is ready, and then the whole status stands "
    "still.",
    function=Function("manageJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(139428),
    introduced=("1.27.0",),  # it was backported to patch releases that we have not identified
    fixed=("1.37.0", "1.36.3", "1.35.7", "1.34.10"),
    workaround="Count the pods themselves.",
    symptoms=(
        *wrong("Job", either="active ready terminating", low="failed succeeded failedIndexes"),
        *wrong("Job", low="active", rules="invented"),
        *wrong("Job", high="ready", rules="contradiction"),
        Symptom("finalizer", "Job"),
    ),
    excuses=excuses,
    circumstance="backing-off",
)
