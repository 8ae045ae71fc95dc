from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.services import (
    looks,
)
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, following
from podtruth.model.kinds.service import lists_of
from podtruth.model.kinds.service.record import Service


def excuses(case: Case, owner: Life[Service]) -> Iterator[Excuse]:
    for life in lists_of(owner, case.replay, "EndpointSlice"):
        if owner.born < life.gone < FOREVER:
            yield Excuse(life.gone, following(case.replay.remembered(looks, owner), life.gone))


BUG = Bug(
    title="A deleted EndpointSlice is not made again until its Service or a pod changes",
    harm="The pods of that slice get no traffic.",
    cause="The EndpointSlice controller does not watch its own slices.",
    function=Function("NewController", "pkg/controller/endpointslice/endpointslice_controller.go"),
    status="reported",
    url=issue(85353),
    fixed=("1.18.0",),
    workaround="Change any annotation of the Service, which wakes the controller.",
    symptoms=(Symptom("missing-endpoints", "Service", "EndpointSlice"),),
    excuses=excuses,
)
