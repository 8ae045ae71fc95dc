from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import deadline_displaced
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    def pod_changed(started: float, due: float) -> bool:
        return any(started < t <= due for pod in case.pods(owner) for t in pod.state.times)

    return deadline_displaced(case, owner, pod_changed)


BUG = Bug(
    title="A Job outlives its deadline once one of its pods has changed",
    harm="The Job's pods run on past activeDeadlineSeconds.",
    cause="A work queue keeps one timer a Job, and the one that gathers pod changes comes first.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(110239),
    introduced=("1.23.0",),
    fixed=("1.24.3", "1.23.9"),
    gates={"JobReadyPods": True},
    workaround="Set activeDeadlineSeconds in the pod template too.",
    symptoms=wrong("Job", low="Failed"),
    excuses=excuses,
)
