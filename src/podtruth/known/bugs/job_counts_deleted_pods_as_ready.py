"""`ready` is counted before a sync deletes pods. If that write ends the Job, it stays."""

from collections.abc import Iterator

from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.kinds.job.record import Job
from podtruth.known.causes.jobs import finished_at, just_deleted
from podtruth.known.causes.wakes import next_status
from podtruth.known.entry import Bug, Excuse, issue, wrong
from podtruth.rules.case import Case


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    for pod, written in just_deleted(case, owner):
        if any(v and v.ready for v in pod.state.during(written - case.replay.budget, pod.deleted)):
            last = written >= finished_at(owner)
            yield Excuse(pod.deleted, FOREVER if last else written, about=pod.name)
    yield from _ended_unseen(case, owner)
    if owner.first.reported("Failed"):  # its pods went before we looked
        yield Excuse(owner.born, FOREVER, owner.first.replicas)


def _ended_unseen(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    """A controller that has been away deletes a pod that is Ready only in its cache."""
    finished = finished_at(owner)
    for pod in case.pods(owner):
        ended = pod.state.first(lambda p: p and p.terminal)
        running = pod.state.before(ended)
        away = ended < pod.deleted <= next_status(case, owner, ended)
        last = pod.deleted < finished <= pod.deleted + case.replay.budget
        if away and last and running and running.ready and not case.deleted_by_us(pod):
            yield Excuse(pod.deleted, FOREVER, about=pod.name)


BUG = Bug(
    title="A Job counts the pods that it just deleted as ready",
    status="reported",
    url=issue(125185),
    fixed=("1.31.0",),
    gates={"JobReadyPods": True},
    workaround="Take the smaller of `ready` and `active`.",
    symptoms=wrong("Job", high="ready", rules="stale contradiction"),
    excuses=excuses,
)
