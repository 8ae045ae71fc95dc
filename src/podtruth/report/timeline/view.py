"""From a judged history to what its timeline shows."""

from collections import defaultdict

from msgspec.structs import replace

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.health import Health
from podtruth.check.result import ScenarioResult
from podtruth.history.objects import Pod
from podtruth.history.records import Action, Fault, Sample, Stall, Wait
from podtruth.history.replay import Replay
from podtruth.model.lag import Lag
from podtruth.report.moments import describe_action
from podtruth.report.pages.findings import on_timeline
from podtruth.report.surroundings import Course, Surroundings
from podtruth.report.timeline.focus import SHORTEST, focus
from podtruth.report.timeline.lanes import pod_lanes
from podtruth.report.timeline.limits import Limit, limit_of, limit_track
from podtruth.report.timeline.model import Mark, Owner, States, View, instant
from podtruth.report.timeline.tracks import track, writes
from podtruth.text import duration, one_line

_LABEL = 120  # characters
_MARGIN = 0.012  # of the run, so that a mark at either end is not cut in half


def build_view(case: Case, result: ScenarioResult) -> View:
    replay, findings = case.replay, on_timeline(result)
    lanes = pod_lanes(replay)
    positions = {uid: position for position, uid in enumerate(lanes)}
    actions = [_action(action) for action in replay.records(Action)]

    # The time before the scenario's first step is spent on setting up the watches.
    firsts = [
        *(action.start for action in actions[:1]),
        *(life.born for life in (*case.workloads, *replay.of_kind(Pod))),
        *(finding.start for finding in findings),
    ]
    start = min([*firsts, replay.end]) if firsts else min(0, replay.end)
    margin = (replay.end - start) * _MARGIN if replay.end - start > SHORTEST else 0.5
    whole = (start - margin, replay.end + margin)

    rows: dict[States, int] = {}

    def row_of(course: Course) -> int:
        marks = tuple(_mark(*state) for state in course.states)
        return rows.setdefault(States(one_line(course.title, 280), marks), len(rows))

    around = Surroundings(case)
    surroundings = [row_of(course) for course in around.of_the_run(findings)]
    focuses = []
    limits: dict[Limit, list[Finding]] = defaultdict(list)
    for finding in findings:
        subjects = [row_of(course) for course in around.of(finding)]
        one = replace(focus(case, finding, lanes, whole), subjects=subjects)
        if broken := limit_of(case, finding):
            limit, reading = broken
            limits[limit].append(finding)
            one = replace(one, limit=list(limits).index(limit), reading=reading)
        focuses.append(one)

    return View(
        start=start,
        end=replay.end,
        window=whole,
        findings=focuses,
        owners=[
            Owner(
                title=one_line(owner.label, 280),
                dependent=case.workload(owner.first.controller or "") is not None,
                tracks=[
                    track(field, findings, replay.end) for field in case.fields(owner).values()
                ],
                writes=writes(owner, list(case.fields(owner).values())),
                lanes=sorted({positions[pod.uid] for pod in case.pods(owner)}),
            )
            for owner in case.workloads
        ],
        lanes=list(lanes.values()),
        actions=actions,
        waits=[
            _mark(
                w.since, w.t, f"{'waited' if w.met else 'gave up waiting'} for {w.what}", w.reason
            )
            for w in replay.records(Wait)
        ],
        warnings=[
            _mark(
                t,
                t,
                f"{event.reason}: {event.message.rpartition('is forbidden: ')[2]}".rstrip(": "),
                f"{event.about.kind} {event.about.name}: {event.message}",
            )
            for t, event in replay.events
        ],
        faults=sorted(_mark(f.since, f.t, str(f)) for f in replay.records(Fault)),
        gaps=_gaps(replay),
        limits=[limit_track(case, limit, lanes, some) for limit, some in limits.items()],
        states=list(rows),
        surroundings=surroundings,
        samples=[round(sample.t, 4) for sample in replay.records(Sample)],
    )


def _mark(start: float, end: float, label: str, detail: str = "") -> Mark:
    return Mark(instant(start), instant(end), one_line(label, _LABEL), one_line(detail, 400))


def _action(action: Action) -> Mark:
    """A long command is whole in the tooltip."""
    text = describe_action(action)
    return _mark(action.t, action.t, text, text if len(text) > _LABEL else "")


def _gaps(replay: Replay) -> list[Mark]:
    blind = [_mark(b.start, b.end, b.reason.text) for b in Health(replay).blindness]
    paused = [
        _mark(stall.since, stall.t, f"the recorder was held up for {duration(seconds)}")
        for stall in replay.records(Stall)
        if (seconds := stall.t - stall.since)
        <= Lag.allowed_in(replay.header).allowed  # a longer one is blindness
    ]
    return sorted(blind + paused)
