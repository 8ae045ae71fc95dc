"""`failure-cause`: ReplicaFailure gave one cause, while pods were being refused for another."""

import re
from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.rule import Rule, Sort
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, Steps, stretches
from podtruth.model.kinds.event import gist
from podtruth.model.kinds.replicaset import ReplicaSet, refused_creates


def check(case: Case, owner: Life[ReplicaSet]) -> Iterator[Finding]:
    replay, lag = case.replay, case.lag(owner)
    said = owner.state.map(lambda rs: cause(rs.failure) if rs and not rs.deleting else "")
    for began, over, named in said.pieces(replay.start, replay.end):
        if not named:
            continue
        # An Event may come late, so only one that was sent since then can speak against it.
        later = [
            one
            for one in replay.remembered(refused_creates, owner)
            if began < min(one.not_before, one.t) and one.message
        ]
        latest = Steps(
            [-FOREVER, *(one.t for one in later)], [named, *(cause(one.message) for one in later)]
        )
        for a, b in stretches(latest.map(named.__ne__)):
            if lag.is_late(a, b := min(b, over)):
                yield about(
                    owner,
                    "failure-cause",
                    f'ReplicaFailure said "{named}" while pods were refused with "{latest.at(a)}"',
                    excess=lag.excess(a, b),
                    **lasting(replay, owner, a, b),
                )


def cause(message: str) -> str:
    """A refusal, less what differs from one try to the next, such as a quota's usage."""
    return re.sub(", requested: [^;]*", "", gist(message))


RULE = Rule(
    check, Sort.STALL, "`ReplicaFailure` should say why pods are refused now.", about=ReplicaSet
)
