from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.graces.disruptions import struck
from podtruth.check.known.causes.wakes import CACHE_SKEW
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.check.rules.job.finalizer import job_of
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, following
from podtruth.model.obstacles.refusals import refusals


def excuses(case: Case, pod: Life[Pod]) -> Iterator[Excuse]:
    replay, job = case.replay, job_of(case, pod)
    gone = job.gone if job else replay.start
    if not pod.deleted <= gone < FOREVER:
        return
    if replay.header.audited:  # or else nothing tells of a write that failed
        failed = [fault.t for fault in struck(replay, job)]
        failed += [one.t for one in refusals(job, replay) if not one.creates] if job else []
        lag = case.lag(pod)
        if not any(lag.oldest_view(gone) <= t <= lag.due(gone) for t in failed):
            return
    yield Excuse(gone, following(pod.state.times, gone + CACHE_SKEW))


BUG = Bug(
    title="A deleted Job's pod keeps its finalizer for good after one failed write",
    harm="The pod stays Terminating, and so holds up the deletion of its namespace.",
    cause="When a Job goes, one pass takes the finalizer off its pods, and only logs a write "
    "that fails. Any later write to such a pod brings another try. A pod that has ended "
    "and is deleted gets none.",
    function=Function("syncOrphanPodsBySelector", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(141346),
    related=(pull(141329), pull(127378)),
    introduced=("1.32.0",),
    fixed=("1.38.0",),  # it was backported to patch releases that we have not identified
    workaround="Change any annotation of the pod, which brings another try.",
    symptoms=(Symptom("finalizer", "Pod"),),
    excuses=excuses,
)
