from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import finished_at, just_deleted
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    for pod, written in just_deleted(case, owner):
        if written >= finished_at(owner):
            yield Excuse(pod.deleted, pod.gone, about=pod.name)
    if owner.first.reported("Failed"):
        for pod in case.pods(owner):
            yield Excuse(owner.born, pod.gone, int(pod.first.deleting), pod.name)


BUG = Bug(
    title="A Job that fails does not count the pods that it deletes as terminating",
    harm="A queue that reads `terminating` frees the Job's resources while its pods still hold "
    "them.",
    cause="`terminating` is counted before a sync deletes pods. If that write ends the Job, it "
    "stays.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(125089),
    fixed=("1.31.0",),
    gates={"JobPodReplacementPolicy": True},
    workaround="Count the pods themselves.",
    symptoms=wrong("Job", low="terminating"),
    excuses=excuses,
)
