from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.services import (
    FIELDS,
    left_as_they_are,
    out_of_date,
)
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull
from podtruth.history.replay import Life
from podtruth.model.counting import UNDEFINED
from podtruth.model.kinds.service import MAX_ADDRESSES, lists_of
from podtruth.model.kinds.service.record import Service


def excuses(case: Case, owner: Life[Service]) -> Iterator[Excuse]:
    replay = case.replay
    for life in lists_of(owner, replay, "Endpoints"):
        for a, b, version in life.versions():
            addresses = sum(len(subset.addresses) for subset in version.subsets)
            if max(addresses, sum(map(len, version.pods.values()))) < MAX_ADDRESSES:
                continue
            # Only while more pods are due than it lists can an update change nothing.
            loose = [
                f.truth.steps for n, f in case.fields(owner).items() if n in FIELDS["Endpoints"]
            ]
            cut_off = any(UNDEFINED in steps.during(a, b) for steps in loose)
            if cut_off or a <= replay.start:
                yield from left_as_they_are(case, owner, "Endpoints", max(a, owner.born), b)


BUG = Bug(
    title="Endpoints stop changing once they have been cut off at 1,000 addresses",
    harm="Clients that read the Endpoints send traffic to pods that have gone.",
    cause="The controller marks the version that it updated as stale, even if its update "
    "changed nothing. That happens when a pod changes beyond the 1,000 addresses that are "
    "kept. It then waits for a newer version of the Endpoints, which only it would write.",
    function=Function("syncService", "pkg/controller/endpoint/endpoints_controller.go"),
    status="reported",
    url=issue(127370),
    related=(pull(127417),),
    introduced=("1.31.0", "1.30.3", "1.29.7", "1.28.12"),
    fixed=("1.32.0", "1.31.2", "1.30.6", "1.29.10", "1.28.15"),
    workaround="Read the EndpointSlices. Delete the Endpoints, and they are made again.",
    symptoms=out_of_date("Endpoints"),
    excuses=excuses,
)
