"""`revision`: a workload got a new revision though its template had not changed."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import ControllerRevision, Workload
from podtruth.history.replay import Life, Replay
from podtruth.model.kinds.replicaset import ReplicaSet


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding]:
    if not case.kind(owner).controller.has_revisions:
        return
    # A revision is named by a hash of its template. So even a controller whose cache is very old
    # would ask for the same name again, and no grace explains a second one.
    replay, lag = case.replay, case.lag(owner).bare
    first: dict[str, Life[Any]] = {}
    for new in sorted(revisions(owner, replay), key=attrgetter("born")):
        old = first.get(new.first.template)
        # Its controller cannot know of one that is newer than the allowed lag.
        known = lag.views(old.state, new.born) if old else [None]
        if not (old and all(v and v.controller == owner.uid and not v.deleting for v in known)):
            if not old or old.deleted < lag.due(new.born):
                first[new.first.template] = new
        elif new.first.template and replay.saw_creation(new):
            text = f"{new.label} was made, for the same template as {old.name}"
            yield about(owner, "revision", text, start=new.born)


def revisions(owner: Life[Workload], replay: Replay) -> list[Life[Any]]:
    """Those that it had from their beginning, or from ours. It may adopt any others."""
    lives: list[Life[Any]] = [
        *replay.dependents(owner, ControllerRevision),
        *replay.dependents(owner, ReplicaSet),
    ]
    return [life for life in lives if life.first.controller == owner.uid]


RULE = Rule(check, Sort.FACT, "Only a change of template should begin a rollout.")
