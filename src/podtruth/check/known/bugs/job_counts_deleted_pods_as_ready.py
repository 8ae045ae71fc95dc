from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import after_deleting, finished_at
from podtruth.check.known.causes.wakes import next_status
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    for pod in case.pods(owner):
        written = after_deleting(case, owner, pod)
        if written < FOREVER and _ready_in_cache(case, owner, pod, written):
            last = written >= finished_at(owner)
            yield Excuse(pod.deleted, FOREVER if last else written, about=pod.name)
    if owner.first.reported("Failed"):  # its pods went before we looked
        yield Excuse(owner.born, FOREVER, owner.first.replicas)


def _ready_in_cache(case: Case, owner: Life[Job], pod: Life[Pod], written: float) -> bool:
    """A pod that had ended still is, if the controller has written nothing since its end."""
    ended = pod.state.first(lambda p: p and p.terminal)
    if ended < pod.deleted:
        running = pod.state.before(ended)
        return bool(running and running.ready) and pod.deleted <= next_status(case, owner, ended)
    return any(
        v and v.ready for v in pod.state.during(case.lag(owner).oldest_view(written), pod.deleted)
    )


BUG = Bug(
    title="A Job counts the pods that it just deleted as ready",
    harm="A Job that has ended can report ready pods for good.",
    cause="`ready` is counted before a sync deletes pods. If that write ends the Job, it stays.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(125185),
    fixed=("1.31.0",),
    gates={"JobReadyPods": True},
    workaround="Take the smaller of `ready` and `active`.",
    symptoms=wrong("Job", high="ready", rules="stale contradiction"),
    excuses=excuses,
)
