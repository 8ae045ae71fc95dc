"""When the controllers of a Service's Endpoints and slices look at it again."""

from collections.abc import Iterator

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import holding
from podtruth.check.known.entry import Excuse, Symptom, wrong
from podtruth.history.objects import Pod, selects
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import TICK
from podtruth.model.counting import exactly
from podtruth.model.kinds.service import SWAPPED, fields_for, lists_of
from podtruth.model.kinds.service.record import (
    ADDRESSES,
    LISTED,
    NOT_READY,
    READY,
    SERVING,
    TERMINATING,
    Service,
)
from podtruth.model.pods import selected_pods

FIELDS = {
    "Endpoints": (ADDRESSES, NOT_READY),
    "EndpointSlice": (LISTED, READY, SERVING, TERMINATING),
}
TOO_MANY = wrong("Service", high=" ".join(name for names in FIELDS.values() for name in names))


def looks(owner: Life[Service], replay: Replay) -> list[float]:
    """Any write to the Service, and those to its pods that podEndpointsChanged lets through."""

    def compared(pod: Pod | None) -> object:
        return pod and (pod.ready, pod.deleting, pod.families, pod.addresses)

    times = list(owner.state.times)
    for life in selected_pods(owner, replay):
        selected = life.state.map(lambda p: bool(p and selects(owner.last.selector, p.labels)))
        times += life.state.map(compared).masked(selected, None).times
    return sorted(t for t in times if t > replay.start)


def writes(owner: Life[Service], replay: Replay, kind: str) -> list[float]:
    """To its lists of one kind."""
    return sorted(t for life in lists_of(owner, replay, kind) for t in life.state.times[1:])


def left_as_they_are(
    case: Case, owner: Life[Service], kind: str, start: float, end: float
) -> Iterator[Excuse]:
    """Its lists of one kind say what they said at `start`, whatever the pods do."""
    for name, field in case.fields(owner).items():
        if name in FIELDS[kind] and (said := field.reported.at(start + TICK / 4)) is not None:
            yield from holding(field, exactly(said), start, end)
    yield Excuse(start, end, field=SWAPPED)
    yield Excuse(start, end, field=kind)


def still_listed(owner: Life[Service], pod: Pod, start: float, end: float) -> Iterator[Excuse]:
    """A finished pod is where it would be if it were still running."""
    running = replace(pod, phase="Running")
    for a, b, service in owner.versions(start, end):
        for field in fields_for(service, running, keeps_terminating=True):
            yield Excuse(a, b, about=pod.name, field=field)


def out_of_date(kind: str) -> tuple[Symptom, ...]:
    """All that can be wrong with a list that nobody corrects."""
    counts = wrong("Service", either=" ".join(FIELDS[kind]), high=SWAPPED)
    return *counts, Symptom("endpoint-targets", "Service", kind)
