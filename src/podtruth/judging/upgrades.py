"""Judging a history during which the cluster was upgraded.

The API server tells its own version. The controller manager follows it some time later, and tells
nobody. So under a watch either version may be at work for a while, and a finding must stand under
both. A scenario that upgrades knows the moment.
"""

import copy
from collections.abc import Callable

from podtruth.history.records import Fault, Upgrade
from podtruth.history.steps import FOREVER, Steps
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.versions import Version

OVERLAP_SECONDS = 1800.0


def across_versions(case: Case, weigh: Callable[[Case], list[Finding]]) -> list[Finding]:
    upgrades = case.replay.records(Upgrade)
    if not upgrades:
        return weigh(case)
    versions = Steps(
        [-FOREVER, *(upgrade.t for upgrade in upgrades)],
        [case.replay.version, *(Version.parse(upgrade.version) for upgrade in upgrades)],
    )
    found: dict[tuple[object, ...], dict[Version, Finding]] = {}
    for version in set(versions.values):
        replay = copy.copy(case.replay)
        replay.version = version
        for f in weigh(Case(replay)):
            found.setdefault((f.start, f.rule, f.uid, f.field or ""), {})[version] = f

    standing = []
    ended = (fault.t for fault in case.replay.records(Fault) if fault.sort == "upgrade")
    settled = max(ended, default=FOREVER) + case.replay.budget
    for _, readings in sorted(found.items(), key=lambda item: item[0]):
        start = next(iter(readings.values())).start
        possible = versions.during(start - OVERLAP_SECONDS * case.replay.header.passive, start)
        # A field that is new is wrong from the beginning, and counts if it stays so.
        latest = readings.get(versions.values[-1])
        if latest and latest.rule == "stale" and latest.end > settled:
            possible = [v for v in possible if v in readings] or [versions.values[-1]]
        if all(version in readings for version in possible):
            standing.append(max((readings[v] for v in possible), key=lambda f: bool(f.known)))
    return standing
