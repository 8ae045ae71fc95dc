from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import finished_at
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    finished, lag = finished_at(owner), case.lag(owner)
    for pod in case.pods(owner) if finished < FOREVER else ():
        if owner.first.finished:  # before we looked. A pod that still runs is what that leaves.
            unheard = pod.first.active and not case.replay.saw_creation(pod)
        else:
            unheard = lag.oldest_view(finished) <= pod.born < finished < pod.deleted
        if unheard:
            yield Excuse(finished, FOREVER, about=pod.name)


BUG = Bug(
    title="A Job that fails leaves the pods that it had just created running and uncounted",
    harm="Pods of a failed Job go on running, and using resources.",
    cause="A sync may end a Job before it has heard of the pods that the last sync created. "
    "Those run on, uncounted. The fix was only for Jobs that are tracked with finalizers, "
    "as all new ones are from 1.25.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(109485),
    related=(pull(109486),),
    fixed=("1.25.0",),
    race=True,
    workaround="Delete the pods of a failed Job, and remove their finalizers.",
    symptoms=(
        *wrong("Job", low="active ready succeeded failed", rules="stale invented"),
        Symptom("finalizer", "Job"),
    ),
    excuses=excuses,
)
