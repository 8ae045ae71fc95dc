from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    """From a write that counted several failures, until enough writes have counted any."""
    said = case.fields(owner)["failed"].reported
    rises = [(t, (n or 0) - (said.before(t) or 0)) for t, _, n in said.pieces(owner.born)]
    syncs = [t for t, rise in rises if rise > 0]
    several = min((t for t, rise in rises if rise > 1), default=FOREVER)
    if several < FOREVER:
        end = min(syncs[owner.last.backoff_limit :], default=FOREVER)
        yield Excuse(case.lag(owner).oldest_view(several), end)


BUG = Bug(
    title="Pods that fail together count as one failure against a Job's backoffLimit",
    harm="A failing Job runs more pods than backoffLimit allows.",
    cause="backoffLimit is set against the syncs that saw a new failure, and not against the pods.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(70251),
    fixed=("1.20.0",),
    workaround="Set activeDeadlineSeconds too.",
    symptoms=wrong("Job", low="Failed"),
    excuses=excuses,
)
