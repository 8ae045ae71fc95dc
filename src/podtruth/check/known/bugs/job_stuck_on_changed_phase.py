from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import frozen
from podtruth.check.known.causes.wakes import CACHE_SKEW, next_status
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.job.fates import released_at
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    for pod in case.pods(owner):
        succeeded = pod.state.first(lambda p: p and p.phase == "Succeeded")
        failed = pod.state.first(lambda p: p and p.phase == "Failed")
        noted = next_status(case, owner, succeeded)
        if succeeded < failed < released_at(pod) and noted <= case.lag(owner).due(failed):
            end = min(released_at(pod), next_status(case, owner, max(noted, failed) + CACHE_SKEW))
            yield from frozen(case, owner, failed, end)


BUG = Bug(
    title="A Job's status freezes once a pod goes from Succeeded to Failed before it is counted",
    harm="The Job never finishes, and its pods keep their finalizers.",
    cause="A pod that is noted as succeeded, and then fails, is noted a second time as failed. "
    "The API server refuses a status that lists one pod twice, and so every later one.",
    function=Function("trackJobStatusAndRemoveFinalizers", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(125410),
    gates={"JobTrackingWithFinalizers": True},
    workaround="Remove the finalizer batch.kubernetes.io/job-tracking from that pod.",
    symptoms=(
        *wrong(
            "Job",
            either="active ready terminating",
            low="succeeded failed Complete Failed SuccessCriteriaMet FailureTarget",
        ),
        Symptom("finalizer", "Job"),
    ),
    excuses=excuses,
)
