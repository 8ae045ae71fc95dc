"""The life of each pod, as a row of phases."""

import re
from collections.abc import Iterator

from podtruth.history.objects import ControllerRevision, Pod
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps
from podtruth.model.pods import available
from podtruth.report.revisions import Revisions
from podtruth.report.timeline.model import STATE_WORDS, Lane, Phase, State, instant
from podtruth.text import one_line

_STATES: dict[str, State] = {state: state for state in STATE_WORDS}
_ORDINAL = re.compile(r"-([0-9]{1,4})$")


def pod_lanes(replay: Replay) -> dict[str, Lane]:
    """By UID, with the pods of one controller together."""
    waits = {
        uid: replay.lives[uid].state.map(lambda owner: getattr(owner, "min_ready", 0))
        for uid in {v.controller for pod in replay.of_kind(Pod) for _, _, v in pod.versions()}
        if uid in replay.lives
    }

    def place(pod: Life[Pod]) -> tuple[float, int, float]:
        controller = replay.lives.get(pod.first.controller or "")
        ordinal = _ORDINAL.search(pod.name)
        return (
            controller.born if controller else FOREVER,
            int(ordinal[1]) if ordinal else 0,
            pod.born,
        )

    revisions = _revisions(replay)
    lanes = {}
    for pod in sorted(replay.of_kind(Pod), key=place):
        phases: list[Phase] = []
        for phase in _phases(pod, waits, replay):
            if not phases or (phase.state, phase.restarts) != (
                phases[-1].state,
                phases[-1].restarts,
            ):
                phases.append(phase)
        name, node = one_line(pod.name, 253), one_line(pod.last.node or pod.last.aimed_at, 253)
        lanes[pod.uid] = Lane(name, node, phases, revisions.get(pod.uid, ""))
    return lanes


def _revisions(replay: Replay) -> dict[str, str]:
    """By UID. Empty if no workload had a second revision, since then they tell nothing."""
    revisions = Revisions(replay)
    found = {pod.uid: revisions.of(pod.first) for pod in replay.of_kind(Pod)}
    held = (revisions.of(life.first) for life in replay.of_kind(ControllerRevision))
    return found if {*found.values(), *held} - {"", "revision 1"} else {}


def _phases(pod: Life[Pod], waits: dict[str, Steps[int]], replay: Replay) -> Iterator[Phase]:
    for start, end, version in pod.versions():
        written = str(version.version)
        if version.state != "ready":
            state = _STATES.get(version.state, "pending")
            yield Phase(instant(start), state, written, version.restarts)
            continue
        seconds = waits.get(version.controller or "", Steps.constant(0))
        since = start
        for span in available(version, start, end, seconds, replay):
            # A pod is drawn as available only once it surely is, as the rules count it.
            cause = written if since == start else ""
            state = "available" if span.sure <= since else "ready"
            yield Phase(instant(since), state, cause, version.restarts)
            if since < span.sure < min(span.end, replay.end):
                yield Phase(instant(span.sure), "available", "", version.restarts)
            since = span.end
    if pod.gone < FOREVER:
        yield Phase(instant(pod.gone), "gone", str(pod.last.version), pod.last.restarts)
