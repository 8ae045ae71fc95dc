from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.services import left_as_they_are, out_of_date, writes
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull, source
from podtruth.history.records import CONTROLLER_MANAGER, Action, Upgrade
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, following
from podtruth.model.kinds.service import lists_of
from podtruth.model.kinds.service.record import EndpointSlice, Service


def excuses(case: Case, owner: Life[Service]) -> Iterator[Excuse]:
    replay = case.replay
    for left, back in _absences(case, owner):
        # A sync that was under way may still write. A slice that is made later shows that the
        # controller is not waiting.
        settled = case.lag(owner).due(left)
        made = sorted(stay.born for stay in lists_of(owner, replay, "EndpointSlice"))
        end = min(back, following(_restarts(replay), left), following(made, settled))
        yield Excuse(left, end, field="EndpointSlice", rule="missing-endpoints")
        written = writes(owner, replay, "EndpointSlice")
        for t in (left, *(t for t in written if left < t <= min(settled, end))):
            until = min(end, following(written, t))
            yield from left_as_they_are(case, owner, "EndpointSlice", t, until)


def _absences(case: Case, owner: Life[Service]) -> Iterator[tuple[float, float]]:
    """From when until when a slice that the controller remembers lacked the Service's labels."""
    replay = case.replay
    stays = lists_of(owner, replay, "EndpointSlice")
    remembered_since = _first_of_its_name(case, owner).born

    def back(uid: str, left: float) -> float:
        return min((s.born for s in stays if s.uid == uid and s.born > left), default=FOREVER)

    for stay in stays:
        if remembered_since <= stay.gone < replay.lives[stay.uid].gone:
            yield stay.gone, back(stay.uid, stay.gone)
    # One that left before we looked still has its owner, and the name that the controller gave it.
    for life in replay.dependents(owner, EndpointSlice):
        generated = life.name.rpartition("-")[0] == owner.name
        if life.born <= replay.start and generated and life.first.service != owner.name:
            yield replay.start, back(life.uid, replay.start)


def _first_of_its_name(case: Case, owner: Life[Service]) -> Life[Service]:
    """The controller forgets a Service's slices only in a sync that finds no such Service."""
    first = owner
    for life in sorted(case.replay.beside(owner, Service), key=lambda life: -life.born):
        earlier = life.name == owner.name and life.born < first.born
        if earlier and not case.lag(owner).is_late(life.gone, first.born):
            first = life
    return first


def _restarts(replay: Replay) -> list[float]:
    actions = replay.records(Action)
    asked = [a.t for a in actions if (a.verb, a.subject) == ("restart", CONTROLLER_MANAGER)]
    return sorted(asked + [upgrade.t for upgrade in replay.records(Upgrade)])


BUG = Bug(
    title="A Service's EndpointSlices stop changing once one of them loses its label",
    harm="The Service's new pods get no traffic, and pods that have gone stay listed.",
    cause="The controller remembers the slices that it has written for each Service, and ends a "
    'sync as "cache is out of date" while one of them is not among those that have the '
    "Service's labels (`StaleSlices` in endpointslice_tracker.go). A slice that loses one "
    "of those labels is never forgotten, not even when it is deleted, since that is "
    "looked up by the labels that it has then. So every later sync ends there.",
    function=Function("syncService", "pkg/controller/endpointslice/endpointslice_controller.go"),
    status="unreported",
    related=(
        issue(108267),
        pull(99345),
        pull(141593),
        source("endpointslice/endpointslice_controller.go"),
    ),
    workaround="Give the slice its labels back. If it is gone, restart the controller manager, or "
    "delete the Service and make it again.",
    symptoms=(
        *out_of_date("EndpointSlice"),
        Symptom("missing-endpoints", "Service", "EndpointSlice"),
    ),
    excuses=excuses,
)
