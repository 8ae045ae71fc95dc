from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.wakes import next_wake
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.job.record import Job

# ExpectationsTimeout in controller_utils.go. Only a sync after that time notices that it is over.
EXPECTATIONS_TIMEOUT = 300.0


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    for old in case.same_name_predecessors(owner):
        lag = case.lag(old)
        unheard = [pod.born for pod in case.pods(old) if pod.born >= lag.oldest_view(old.gone)]
        # A sync between the two Jobs finds neither, and clears the expectations.
        if unheard and owner.born <= lag.due(old.gone):
            first_pod = min((pod.born for pod in case.pods(owner)), default=FOREVER)
            expired = next_wake(case, owner, max(unheard) + EXPECTATIONS_TIMEOUT)
            yield Excuse(owner.born, min(first_pod, expired))


BUG = Bug(
    title="A Job that is deleted and made again at once may get no pod",
    harm="The new Job's work does not start, and nothing says why.",
    cause="Expectations are kept by name, and a pod whose Job has gone does not meet them. So a "
    "Job that takes the name at once waits for the pod that the last one had just "
    "created.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(131917),
    related=(issue(142142),),
    race=True,
    workaround="Wait a few seconds before you create a Job of the same name again.",
    symptoms=(Symptom("progress", "Job"),),
    excuses=excuses,
)
