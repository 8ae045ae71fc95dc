"""1.34 no longer writes `creationTimestamp: null`, so a stored revision seems to be another."""

from collections.abc import Iterator

from podtruth.history.records import Upgrade
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.kinds.statefulset import StatefulSet
from podtruth.known.entry import Bug, Excuse, Symptom, issue
from podtruth.rules.case import Case
from podtruth.rules.revision import revisions
from podtruth.versions import Version

_REVISIONS = "its revisions"  # which is no pod's name


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    replay = case.replay
    versions = [replay.header.cluster.version, *(u.version for u in replay.records(Upgrade))]
    for upgrade, before in zip(replay.records(Upgrade), versions, strict=False):
        if Version.parse(before) < (1, 34) <= Version.parse(upgrade.version):
            # Once for each template that it had. The controller manager follows the server.
            kept = sum(revision.born < upgrade.t for revision in revisions(owner, replay))
            yield Excuse(upgrade.t - replay.budget, FOREVER, kept, about=_REVISIONS)
            yield from _rolled(case, owner, upgrade.t - replay.budget)


def _rolled(case: Case, owner: Life[StatefulSet], t: float) -> Iterator[Excuse]:
    """Each pod of an old revision, from when there is a new one for the same template."""
    lives = revisions(owner, case.replay)
    old = {life.name: life.first.template for life in lives if life.born < t}
    for pod in case.pods(owner):
        template = old.get(pod.first.revision)
        twins = [life.born for life in lives if life.born >= t and life.first.template == template]
        if twins:
            yield Excuse(min(twins), FOREVER, about=pod.name)


BUG = Bug(
    title="An upgrade to 1.34 gives every StatefulSet a new revision, and restarts its pods",
    status="reported",
    url=issue(134773),
    introduced=("1.34.0",),
    fixed=("1.35.0", "1.34.2"),
    workaround="Upgrade to 1.34.2 or later, and skip 1.34.0 and 1.34.1.",
    symptoms=(Symptom("revision", "StatefulSet"), Symptom("replaced", "StatefulSet")),
    excuses=excuses,
)
