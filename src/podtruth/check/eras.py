"""Which release's controllers were at work when, in a history with an upgrade.

A release decides what a field means and which bugs there are. So each era is judged by its own
release, which is charged only for that time (`Cause.OTHER_RELEASE`). A bug of the old release thus
explains nothing after the upgrade, and a field that is new is owed only from the upgrade on.

A scenario that upgrades knows the moment. A watch sees only the API server's version change. The
controller manager follows some time later, and tells nobody. So for a while either may be at work.
"""

from itertools import pairwise
from typing import NamedTuple

from podtruth.history.records import Upgrade
from podtruth.history.replay import Replay
from podtruth.history.steps import FOREVER, Steps
from podtruth.versions import Version

# Control plane nodes are upgraded one after another, and the controller manager that leads may be
# on the last of them. Kubernetes sets no limit on that, so half an hour is podtruth's own choice.
OVERLAP_SECONDS = 1800.0


class Era(NamedTuple):
    start: float
    end: float
    releases: tuple[Version, ...]  # any of which may have been at work


def eras(replay: Replay) -> list[Era]:
    upgrades = replay.records(Upgrade)
    served = Steps(
        [-FOREVER, *(upgrade.t for upgrade in upgrades)],
        [replay.version, *(Version.parse(upgrade.version) for upgrade in upgrades)],
    )
    overlap = OVERLAP_SECONDS if replay.header.passive else 0
    edges = sorted({*served.times, *(upgrade.t + overlap for upgrade in upgrades), FOREVER})
    found = []
    for start, end in pairwise(edges):
        running = (v for a, b, v in served.pieces() if a <= start < b + overlap)
        if start < replay.end:
            found.append(Era(start, end, tuple(dict.fromkeys(running))))
    return found
