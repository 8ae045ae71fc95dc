"""A work queue keeps one timer a name, so a deleted Job's deadline displaces its successor's."""

from collections.abc import Iterator

from podtruth.history.replay import Life
from podtruth.kinds.job.record import Job
from podtruth.known.causes.jobs import deadline_displaced
from podtruth.known.entry import Bug, Excuse, issue, wrong
from podtruth.rules.case import Case


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    def pending(started: float, due: float) -> bool:
        deadlines = (
            getattr(old.last, "deadline", None) for old in case.same_name_predecessors(owner)
        )
        # A timer is set for the whole of the seconds, up to one after the stored start time.
        return any(started - 1 < case.replay.local(t)[1] <= due for t in deadlines if t)

    return deadline_displaced(case, owner, pending)


BUG = Bug(
    title="A Job outlives its deadline if an earlier Job of the same name was deleted early",
    status="reported",
    url=issue(90550),
    fixed=("1.24.3", "1.23.9"),
    workaround="Give each Job a name of its own, or set activeDeadlineSeconds in its pods too.",
    symptoms=wrong("Job", low="Failed"),
    excuses=excuses,
)
