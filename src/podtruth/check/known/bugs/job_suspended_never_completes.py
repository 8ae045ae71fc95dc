from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import stretches
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    idle = owner.state.map(lambda job: job and job.suspended and job.completions == 0)
    return (Excuse(a, b) for a, b in stretches(idle))


BUG = Bug(
    title="A suspended Job with no completions never completes",
    harm="Whatever waits for the Job to complete waits without end.",
    cause="The API server refuses a completion with no start time, which a suspended Job lacks.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(132144),
    introduced=("1.32.0",),
    fixed=("1.34.0", "1.33.3", "1.32.7"),
    workaround="Resume the Job.",
    symptoms=wrong("Job", low="Complete SuccessCriteriaMet"),
    excuses=excuses,
    circumstance="suspended-with-nothing-to-do",
)
