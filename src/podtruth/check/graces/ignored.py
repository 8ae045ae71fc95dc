"""When a controller is to blame for its canary's silence. See record/canary/inquiry.py too."""

from podtruth.check.graces import disruptions
from podtruth.history.records import Fault, Ignored, Probe
from podtruth.history.replay import Replay


def ignored(replay: Replay) -> list[Ignored]:
    """The last record of each change that was ignored, unless the history acquits the controller.

    The canary does not know what a scenario did, and a fault may strike a single controller. And
    one that seemed idle, and then answered after all, was only held up by something out of sight.
    """
    records = replay.records(Ignored)
    if not records:
        return []
    disturbed = [(fault.since, fault.t) for fault in replay.records(Fault)]
    disturbed += ((grace.start, grace.end) for grace in disruptions.restarts(replay))
    answered = {(probe.controller, probe.since) for probe in replay.records(Probe)}
    latest: dict[tuple[str, float], Ignored] = {}
    for record in records:
        change = record.controller, record.since
        if record.evidence == "idle" and change in answered:
            continue
        if not any(start < record.t and record.since < end for start, end in disturbed):
            latest[change] = record
    return list(latest.values())
