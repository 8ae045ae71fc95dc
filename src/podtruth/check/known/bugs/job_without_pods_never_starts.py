from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import holding
from podtruth.check.known.causes.wakes import next_status
from podtruth.check.known.entry import Bug, Excuse, Function, source, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.counting import exactly
from podtruth.model.kinds.job.record import STARTED, Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    fields = case.fields(owner)
    if STARTED in fields and not any(owner.first.status.values()):
        first_pod = min((pod.born for pod in case.pods(owner)), default=FOREVER)
        end = min(first_pod, next_status(case, owner, owner.born))
        yield from holding(fields[STARTED], exactly(0), owner.born, end)
        if owner.first.time_limit is not None:  # its deadline counts from the start time it gets
            started = owner.state.first(lambda job: job and job.reported(STARTED))
            if case.lag(owner).is_late(owner.born, end):
                yield Excuse(owner.born, started + owner.first.time_limit, field="Failed")


BUG = Bug(
    title="A Job that has had no pod gets no start time, and so has no deadline",
    harm="A Job whose pods are refused waits without end, in spite of activeDeadlineSeconds.",
    cause="A new start time is no reason to write the status, so it waits for a count to "
    "change. Where `ready` is counted, the first sync always has that to write.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="unreported",
    related=(source("job/job_controller.go", "1.21.2"),),
    fixed=("1.24.0",),
    gates={"JobReadyPods": False},
    workaround="Go by its creationTimestamp.",
    symptoms=wrong("Job", low="startTime Failed"),
    excuses=excuses,
)
