from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.jobs import failed_deletes
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    """Each failed delete spoils the write that ends its sync, until the retry writes again."""
    for since, retried in failed_deletes(case, owner):
        yield Excuse(since, retried)


BUG = Bug(
    title="A Job stops counting a pod as ready, although it could not delete it",
    harm="The Job reports fewer ready pods than it has, until a later sync.",
    cause="A sync takes each ready pod that it tries to delete off `ready`, even if the delete "
    "fails.",
    function=Function("deleteActivePods", "pkg/controller/job/job_controller.go"),
    status="reported",
    url=issue(142922),
    related=(pull(125546),),
    introduced=("1.31.0",),
    fixed=("1.38.0",),
    workaround="Count the pods themselves.",
    symptoms=wrong("Job", low="ready", rules="stale invented"),
    excuses=excuses,
)
