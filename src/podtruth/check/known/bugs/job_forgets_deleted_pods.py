from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, wrong
from podtruth.history.objects import JOB_TRACKING
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    for pod in case.pods(owner):
        if pod.last.terminal and pod.gone < FOREVER and JOB_TRACKING not in pod.first.finalizers:
            yield Excuse(pod.gone, FOREVER, about=pod.name, field=pod.last.phase.lower())
            if pod.last.phase == "Succeeded":  # so its work is done again
                yield Excuse(pod.gone, FOREVER, rule="parallelism")


BUG = Bug(
    title="A Job forgets a finished pod once it is deleted",
    harm="Work that had succeeded is run again, and failures drop out of backoffLimit.",
    cause="Without finalizers, the totals are counted afresh from the pods that still exist.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(81227),
    fixed=("1.26.0",),
    gates={"JobTrackingWithFinalizers": False},
    workaround="Keep a Job's finished pods until the Job has ended.",
    symptoms=(
        *wrong("Job", low="succeeded failed", rules="stale invented"),
        Symptom("parallelism", "Job"),
    ),
    excuses=excuses,
    circumstance="finished-pod-removed",
)
