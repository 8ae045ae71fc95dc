from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import finished_at
from podtruth.check.known.causes.wakes import next_status
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.job.status import done_at


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    fields, replay = case.fields(owner), case.replay
    done = done_at(owner, replay, fields["active"].truth)
    if done == FOREVER or (due := owner.as_of(done).deadline) is None:
        return
    # Its controller was away from before the last success until after the deadline. If it had
    # the time to see that success and did not, that is another fault.
    back = next_status(case, owner, done)
    if replay.local(due)[0] <= back <= case.lag(owner).due(done):
        end = next_status(case, owner, finished_at(owner))  # which is never, once it has ended
        yield from (Excuse(back, end, field=name) for name in ("FailureTarget", "Failed"))
        yield from (Excuse(done, end, field=name) for name in ("SuccessCriteriaMet", "Complete"))
        for pod in case.pods(owner):  # one that it still takes to be running is stopped
            if done < pod.deleted < case.lag(owner).due(back):
                yield Excuse(pod.deleted, end, about=pod.name, field="succeeded")
                yield Excuse(pod.deleted, end, about=pod.name, field="failed")
                yield Excuse(pod.deleted, finished_at(owner), about=pod.name, field="terminating")


BUG = Bug(
    title="A Job that finished in time fails, if its controller sees that only after the deadline",
    harm="Work that was done is reported as failed, and may be run a second time.",
    cause="A sync looks at the deadline before it looks at the pods, and never at when they ended.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(46497),
    related=(pull(46499),),
    workaround="Before you run a failed Job again, compare `succeeded` with spec.completions.",
    symptoms=wrong(
        "Job",
        high="Failed FailureTarget failed terminating",
        low="Complete SuccessCriteriaMet succeeded",
        rules="stale invented",
    ),
    excuses=excuses,
)
