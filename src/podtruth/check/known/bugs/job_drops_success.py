from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, source, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.job import fates
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    """An index is counted after all once another pod has done its work."""
    redone = fates.successes(owner, case.replay) if owner.first.indexed else {}
    for pod in fates.dropped(owner, case.replay):
        if case.deleters.may_be_controller(pod):
            index = redone.get(pod.first.index)
            end = index.sure if index else FOREVER
            yield Excuse(pod.deleted, end, about=index.name if index else pod.name)


BUG = Bug(
    title="A Job that is suspended or scaled down loses a success that it had yet to hear of",
    harm="Work that had succeeded is not counted, so it is run a second time.",
    cause="To shrink a Job, its controller takes the finalizer off pods that are running "
    "according to its cache. That patch has no precondition, so it also goes through on a "
    "pod that has since succeeded. The pod is then deleted uncounted.",
    function=Function("deleteJobPods", "pkg/controller/job/job_controller.go"),
    status="unreported",
    related=(source("job/job_controller.go"),),
    gates={"JobTrackingWithFinalizers": True},
    race=True,
    workaround="Make a Job's work safe to do twice.",
    symptoms=wrong("Job", low="succeeded"),
    excuses=excuses,
)
