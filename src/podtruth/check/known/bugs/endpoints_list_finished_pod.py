from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.services import (
    TOO_MANY,
    still_listed,
)
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull
from podtruth.history.replay import Life
from podtruth.model.kinds.service.record import Service


def excuses(case: Case, owner: Life[Service]) -> Iterator[Excuse]:
    for life in case.pods(owner):
        for a, b, pod in life.versions():
            if pod.terminal:
                yield from still_listed(owner, pod, a, b)


BUG = Bug(
    title="Endpoints and EndpointSlices list a finished pod, whose address may be reused",
    harm="The Service lists an address that another pod may have been given, and so can send "
    "traffic to that pod.",
    cause="A finished pod is left out only if its restartPolicy says that it will not run again.",
    function=Function("syncService", "pkg/controller/endpoint/endpoints_controller.go"),
    status="reported",
    url=issue(109414),
    related=(pull(110255),),
    fixed=("1.25.0", "1.24.2", "1.23.8", "1.22.11"),
    workaround="Delete the pods that have failed or were evicted.",
    symptoms=TOO_MANY,
    excuses=excuses,
)
