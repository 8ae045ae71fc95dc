from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import holding
from podtruth.check.known.entry import Bug, Excuse, Function, source, wrong
from podtruth.history.objects import Namespace
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.counting import exactly
from podtruth.model.kinds.job.record import Job


def excuses(case: Case, owner: Life[Job]) -> Iterator[Excuse]:
    active = case.fields(owner)["active"]
    for home in case.replay.of_kind(Namespace):
        if home.name == owner.first.namespace and home.deleted < FOREVER:
            wanted = owner.as_of(home.deleted).replicas
            yield from holding(active, exactly(wanted), home.deleted, home.gone)


BUG = Bug(
    title="In a namespace that is being deleted, a Job counts pods that it could not create",
    harm="The Job reports active pods that do not exist. The harm is small, since its "
    "namespace is going.",
    cause="`active` is raised for each create in advance, and lowered if the create fails. One "
    "that fails because the namespace is being deleted returns early, and so stays "
    "counted.",
    function=Function("manageJob", "pkg/controller/job/job_controller.go"),
    status="unreported",
    related=(source("job/job_controller.go"),),
    workaround="Ignore the status of a Job whose namespace is Terminating.",
    symptoms=wrong("Job", high="active", rules="stale invented"),
    excuses=excuses,
)
