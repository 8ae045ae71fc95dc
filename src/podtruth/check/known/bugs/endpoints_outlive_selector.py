from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.history.replay import Life
from podtruth.history.selectors import NOTHING
from podtruth.history.steps import stretches
from podtruth.model.kinds.service import lists_of
from podtruth.model.kinds.service.record import LISTED, Endpoints, Service


def excuses(case: Case, owner: Life[Service]) -> Iterator[Excuse]:
    slices, lag = lists_of(owner, case.replay, "EndpointSlice"), case.lag(owner)
    for a, b in stretches(owner.state.map(lambda it: it and it.selector == NOTHING)):
        # A sync that was under way may still write. One that lists more pods later is no leftover.
        settled = lag.due(max(a, case.replay.start))
        yield Excuse(a, min([b, *(t for life in slices for t in _grew(life) if t > settled)]))


def _grew(life: Life[Endpoints]) -> Iterator[float]:
    listed = life.state.map(lambda part: set(part.pods[LISTED] if part else ()))
    return (t for t, _, pods in listed.pieces() if pods - listed.before(t))


BUG = Bug(
    title="A Service that loses its selector keeps its EndpointSlices, and their old pods",
    harm="Traffic still goes to the old pods' addresses, even after those pods have gone.",
    cause="Both controllers skip a Service that has no selector, and leave what they had written.",
    function=Function("syncService", "pkg/controller/endpointslice/endpointslice_controller.go"),
    status="by-design",
    url=issue(111929),
    related=(issue(91072), issue(118376), pull(120775)),
    workaround="Delete the Service's Endpoints and EndpointSlices once you have removed its "
    "selector.",
    symptoms=(Symptom("leftover-endpoints", "Service", "EndpointSlice"),),
    excuses=excuses,
)
