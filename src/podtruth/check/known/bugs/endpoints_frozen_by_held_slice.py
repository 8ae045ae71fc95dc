from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.services import (
    left_as_they_are,
    looks,
    out_of_date,
    writes,
)
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.history.replay import Life
from podtruth.history.steps import following
from podtruth.model.kinds.service import lists_of
from podtruth.model.kinds.service.record import Service


def excuses(case: Case, owner: Life[Service]) -> Iterator[Excuse]:
    replay = case.replay
    slices = lists_of(owner, replay, "EndpointSlice")
    written = writes(owner, replay, "EndpointSlice")
    for held in (life for life in slices if max(life.deleted, owner.born) < life.gone):
        start = max(held.deleted, owner.born, replay.start)
        if not case.lag(owner).bare.is_late(start, held.gone):
            continue
        # It has expected that deletion, so the deletion does not wake it.
        end = following(replay.remembered(looks, owner), held.gone)
        yield Excuse(start, end, field="EndpointSlice", rule="missing-endpoints")
        # The sync that deletes the held slice may write the others once more.
        settled = case.lag(owner).due(start)
        for t in (start, *(t for t in written if start < t <= settled)):
            others = sorted(m for life in slices if life is not held for m in life.state.times)
            until = min(end, following(others, t))
            yield from left_as_they_are(case, owner, "EndpointSlice", t, until)


BUG = Bug(
    title="A Service's EndpointSlices stop changing while a finalizer holds a deleted one",
    harm="The Service's new pods get no traffic.",
    cause="The controller deletes a former Service's slice, and waits for that to show in its "
    "cache. While a finalizer holds the slice it never does, and every sync ends as "
    '"cache is out of date". The controller also takes such a slice for one that is in '
    "use, and so makes no other.",
    function=Function("syncService", "pkg/controller/endpointslice/endpointslice_controller.go"),
    status="reported",
    url=issue(108267),
    related=(issue(108779), pull(109624)),
    fixed=("1.25.0", "1.24.2", "1.23.8", "1.22.11"),
    workaround="Take the finalizer off the deleted EndpointSlice, and change the Service.",
    symptoms=(
        *out_of_date("EndpointSlice"),
        Symptom("missing-endpoints", "Service", "EndpointSlice"),
    ),
    excuses=excuses,
)
