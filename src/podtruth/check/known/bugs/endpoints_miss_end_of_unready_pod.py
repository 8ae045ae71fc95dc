from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.services import (
    TOO_MANY,
    looks,
    still_listed,
)
from podtruth.check.known.entry import Bug, Excuse, Function, pull, source
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, TICK, following
from podtruth.model.kinds.service.record import Service


def excuses(case: Case, owner: Life[Service]) -> Iterator[Excuse]:
    replay = case.replay
    woken = replay.remembered(looks, owner)
    for life in case.pods(owner):
        t = life.state.first(lambda pod: pod and pod.terminal)
        if t == FOREVER:
            continue
        before, pod = life.state.before(t), life.as_of(t)
        unnoticed = before and before.ready == pod.ready and not pod.deleting
        if unnoticed or t <= replay.start:
            yield from still_listed(owner, pod, t, following(woken, t - TICK))


BUG = Bug(
    title="A pod that was not Ready stays in Endpoints and EndpointSlices after it has finished",
    harm="The Service lists an address that another pod may have been given. With "
    "publishNotReadyAddresses, traffic is sent to it.",
    cause="A pod's change wakes the controllers if it is to its readiness, address, labels or "
    "deletion. Its phase is not compared, so they do not hear that a pod which was not "
    "Ready has finished.",
    function=Function(
        "podEndpointsChanged", "staging/src/k8s.io/endpointslice/util/controller_utils.go"
    ),
    status="unreported",
    related=(pull(110255), source("endpoint/endpoints_controller.go")),
    introduced=("1.25.0", "1.24.2", "1.23.8", "1.22.11"),
    workaround="Change any annotation of the Service, which wakes the controllers.",
    symptoms=TOO_MANY,
    excuses=excuses,
)
