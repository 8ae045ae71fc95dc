from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, combine
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.job.status import restart_count


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    reached = combine(
        lambda job, restarts: job and restarts.high >= max(job.backoff_limit, 1),
        owner.state,
        restart_count(owner, case.replay),
    ).first(bool)
    # Newer releases say first that it will fail, and then wait for its pods to stop.
    ended = owner.state.first(lambda job: job and (job.finished or job.reported("FailureTarget")))
    if reached < FOREVER and ended <= case.lag(owner).due(reached):
        yield Excuse(reached, FOREVER)


BUG = Bug(
    title="With restartPolicy OnFailure, a Job fails one retry earlier than with Never",
    harm="The Job gets one try fewer than its owner may expect.",
    cause="Failed pods must exceed backoffLimit. The restarts of containers need only reach it.",
    function=Function("pastBackoffLimitOnFailure", "pkg/controller/job/job_controller.go"),
    status="by-design",
    url="https://kubernetes.io/docs/concepts/workloads/controllers/job/#pod-backoff-failure-policy",
    related=(issue(95433),),
    workaround="Raise backoffLimit by one, or use restartPolicy Never.",
    symptoms=wrong("Job", high="Failed FailureTarget", rules="stale invented"),
    excuses=excuses,
)
