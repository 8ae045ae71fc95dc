"""`ready` is counted before a sync deletes pods. If that write ends the Job, it stays."""

from collections.abc import Iterator

from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.kinds.job.record import Job
from podtruth.known.causes.jobs import finished_at, just_deleted
from podtruth.known.entry import Bug, Excuse, issue, wrong
from podtruth.rules.case import Case


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    for pod, written in just_deleted(case, owner):
        if any(v and v.ready for v in pod.state.during(written - case.replay.budget, pod.deleted)):
            last = written >= finished_at(owner)
            yield Excuse(pod.deleted, FOREVER if last else written, about=pod.name)
    if owner.first.reported("Failed"):  # its pods went before we looked
        yield Excuse(owner.born, FOREVER, owner.first.replicas)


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
