"""Where to look for a finding: its span of time, its field, and the pods that moved near it."""

from heapq import nsmallest

from podtruth.check.case import Case, Field
from podtruth.check.finding import Finding
from podtruth.history.objects import Pod
from podtruth.history.records import Action
from podtruth.model.fields import Flag, Reason
from podtruth.report.pages.findings import remarks
from podtruth.report.timeline.model import Focus, Lane, Reading, instant
from podtruth.report.timeline.tracks import height_of
from podtruth.text import duration, one_line

SHORTEST = 0.001
CLOSEST = 10
# In lengths of the finding: the time shown before and after it, and how far back a cause may lie.
_BEFORE, _AFTER, _CAUSE = 1.5, 0.8, 8
# In sizes of the finding: how far the value may have been from it, in the time shown before.
_SWING = 8

_WHAT_LASTED = {
    "progress": "the controller took no step",
    "node-ready": "Ready on a node that was not,",
    "retention": "the claim broke its policy",
    "cascade": "the deletion broke its policy",
    "concurrency": "the Jobs overlapped",
}

_Window = tuple[float, float]


def focus(case: Case, finding: Finding, lanes: dict[str, Lane], whole: _Window) -> Focus:
    """The view adds its limit and its subjects, which several findings share."""
    pitfall = finding.standing.name == "pitfall"
    owner = case.workload(finding.uid)
    fields = case.fields(owner) if owner else {}
    field = fields.get(finding.field or "")
    own = {pod.uid for pod in case.pods(owner)} if owner else None
    culprits = _culprits(case, finding, own)
    distances = {
        position: (uid not in culprits, min(abs(phase.t - finding.at) for phase in lane.phases))
        for position, (uid, lane) in enumerate(lanes.items())
        if not own or uid in own or uid in culprits
    }
    return Focus(
        message=one_line("By design: " * pitfall + finding.message, 1000),
        remarks=one_line(" · ".join(remarks(finding))),
        start=instant(finding.start),
        end=instant(finding.end),
        at=instant(finding.at),
        lasted=_lasted(finding, pitfall, case.replay.end),
        reading=_reading(finding, field),
        window=_window(case, finding, field, whole),
        owner=case.workloads.index(owner) if owner else None,
        track=list(fields.values()).index(field) if field else None,
        limit=None,
        culprits=[position for position, (other, _) in distances.items() if not other],
        closest=nsmallest(CLOSEST, distances, key=distances.__getitem__),
        subjects=[],
    )


def _culprits(case: Case, finding: Finding, own: set[str] | None) -> set[str]:
    """The pod that a finding is about or names, or that its wrong step created or deleted."""
    if finding.kind == "Pod":
        return {finding.uid}
    if not finding.pod and (finding.seconds or finding.reported is not None):
        return set()
    pods = [pod for pod in case.replay.of_kind(Pod) if not own or pod.uid in own]
    if not finding.pod:
        return {pod.uid for pod in pods if finding.start in (pod.born, pod.deleted)}
    named = [pod for pod in pods if pod.name == finding.pod and pod.born <= finding.start]
    return {max(named, key=lambda pod: pod.born).uid} if named else set()


def _reading(finding: Finding, field: Field | None) -> Reading | None:
    if not field or finding.reported is None or finding.truth is None:
        return None
    expected, show = finding.rule in ("claim", "misleading"), field.meaning.show
    label = "should be" if isinstance(field.meaning, Flag | Reason) else "true:"
    height = height_of(field)
    return Reading(
        said=height(finding.reported),
        truth=height(finding.truth),
        said_words=one_line(f"status said {show(finding.reported)}", 80),
        truth_words=one_line(f"{'expected:' if expected else label} {show(finding.truth)}", 80),
        expected=expected,
    )


def _lasted(finding: Finding, pitfall: bool, end: float) -> str:
    if not finding.seconds:
        return "here"
    if finding.reported is None and not pitfall:
        return f"{_WHAT_LASTED.get(finding.rule, 'it lasted')} for {duration(finding.seconds)}"
    if pitfall:
        return f"misleading for {duration(finding.seconds)}"
    if finding.standing.reason:
        return f"undecided for {duration(finding.seconds)}"
    # A scenario may expect a value that is not the true one.
    fault = "not as expected" if finding.rule == "claim" else "wrong"
    to_the_end = not finding.recovered and finding.end > end - SHORTEST
    ending = ", never recovered" if to_the_end else ""
    return f"{fault} for {duration(finding.seconds)}{ending}"


def _window(case: Case, finding: Finding, field: Field | None, whole: _Window) -> _Window:
    """A span in which the finding is wide and tall, with the action before it if that is near."""
    length = max(finding.seconds, SHORTEST) if finding.seconds else case.lag_of(finding.uid).allowed
    start, end = finding.start - _BEFORE * length, finding.end + _AFTER * length
    steps = case.replay.records(Action)
    causes = [a.t for a in steps if a.t <= finding.start and not a.detail.get("waits")]
    if causes and finding.start - causes[-1] < _CAUSE * length:
        start = min(start, causes[-1] - 0.04 * (end - causes[-1]))
    if field and (said := finding.reported) is not None:
        # A ramp to 500 pods would flatten an error of one.
        reach = _SWING * max(finding.size, 1)
        far = field.reported.last(lambda v: v is not None and abs(v - said) > reach, finding.start)
        start = max(start, min(far, finding.start - 0.05 * length))
    start, end = max(start, whole[0]), min(end, whole[1])
    return (start, end) if start < end else whole
