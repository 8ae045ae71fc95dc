"""1.34 no longer writes `creationTimestamp: null`, so a stored revision seems to be another."""

from collections.abc import Iterator
from typing import Any

from podtruth.check.case import Case
from podtruth.check.known.entry import Excuse
from podtruth.check.rules.revision import revisions
from podtruth.history.records import Upgrade
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.versions import Version


def twins(case: Case, owner: Life[Any]) -> Iterator[Excuse]:
    """One for each template that it had, and then each pod of a revision that has a twin."""
    replay, lives = case.replay, revisions(owner, case.replay)
    versions = [replay.header.cluster.version, *(u.version for u in replay.records(Upgrade))]
    for upgrade, before in zip(replay.records(Upgrade), versions, strict=False):
        if not Version.parse(before) < (1, 34) <= Version.parse(upgrade.version):
            continue
        t = case.lag(owner).oldest_view(upgrade.t)  # a watch learns of the upgrade a little late
        yield Excuse(t, FOREVER, sum(life.born < upgrade.t for life in lives), rule="revision")
        # A DaemonSet's pods name their revision by its hash alone.
        old = {
            n: life.first.template for life in lives if life.born < upgrade.t for n in _names(life)
        }
        for pod in case.pods(owner):
            template = old.get(pod.first.revision)
            made = [
                life.born for life in lives if life.born >= t and life.first.template == template
            ]
            if made:
                yield Excuse(min(made), FOREVER, about=pod.name, rule="replaced")


def _names(revision: Life[Any]) -> tuple[str, str]:
    return revision.name, revision.name.rpartition("-")[2]
