from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.wakes import CACHE_SKEW
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.check.rules.job.finalizer import job_of
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, following, stretches


def excuses(case: Case, pod: Life[Pod]) -> Iterator[Excuse]:
    for since, until in stretches(pod.state.map(lambda p: p and not p.controller)):
        yield Excuse(since, until)
    job = job_of(case, pod)
    gone = job.gone if job else case.replay.start
    if pod.deleted <= gone + CACHE_SKEW < FOREVER:
        yield Excuse(gone, following(pod.state.times, gone + CACHE_SKEW))


BUG = Bug(
    title="A pod that loses its Job keeps that Job's finalizer",
    harm="The pod cannot be deleted, and so holds up the deletion of its namespace.",
    cause="Only the deletion of a pod whose Job has gone makes the controller look at such a "
    "pod. So it misses an orphan, and a pod that was deleted before its Job.",
    function=Function("deletePod", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(108645),
    related=(pull(108752),),
    fixed=("1.24.0", "1.23.6"),
    gates={"JobTrackingWithFinalizers": True},
    race=True,  # a sync of a Job that is being deleted lets go of its pods
    workaround="Remove the finalizer batch.kubernetes.io/job-tracking from the pod.",
    symptoms=(Symptom("finalizer", "Pod"),),
    excuses=excuses,
)
