from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import deadline_displaced
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.job.record import Job

# The controller sets its timer for the whole of activeDeadlineSeconds (syncJob in
# job_controller.go), but stores startTime in whole seconds. So the timer may still be pending this
# long after the deadline that the Job shows.
START_ROUNDING = 1.0


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    def pending(started: float, due: float) -> bool:
        deadlines = (
            getattr(old.last, "deadline", None) for old in case.same_name_predecessors(owner)
        )
        moments = (case.replay.local(t)[1] for t in deadlines if t)
        return any(started - START_ROUNDING < moment <= due for moment in moments)

    return deadline_displaced(case, owner, pending)


BUG = Bug(
    title="A Job outlives its deadline if an earlier Job of the same name was deleted early",
    harm="The Job's pods run on past activeDeadlineSeconds.",
    cause="A work queue keeps one timer a name, so a deleted Job's deadline displaces its "
    "successor's.",
    function=Function("syncJob", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(90550),
    fixed=("1.24.3", "1.23.9"),
    workaround="Give each Job a name of its own, or set activeDeadlineSeconds in its pods too.",
    symptoms=wrong("Job", low="Failed"),
    excuses=excuses,
)
