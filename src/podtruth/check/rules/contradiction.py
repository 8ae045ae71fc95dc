"""`contradiction`: one write holds two fields that cannot both be true, however briefly.

If that outlasts the allowed lag, `stale` says which of them is false.
"""

from collections.abc import Iterator
from functools import partial

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Workload
from podtruth.history.replay import Life


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding]:
    replay = case.replay
    for part, whole in case.kind(owner).status.at_most:
        if not {part, whole} <= case.fields(owner).keys():
            continue
        clashes = owner.state.map(partial(_clash, part, whole))
        for a, b, pair in clashes.pieces(owner.born, replay.end):
            if pair and replay.start < a and b < replay.end and not case.lag(owner).is_late(a, b):
                yield about(
                    owner,
                    "contradiction",
                    f"one write said {part} {pair[0]} and {whole} {pair[1]}",
                    field=part,
                    reported=pair[0],
                    truth=pair[1],
                    **lasting(replay, owner, a, b, still_wrong=bool(clashes.at(b))),
                )


def _clash(part: str, whole: str, version: Workload | None) -> tuple[int, int] | None:
    pair = (version.reported(part), version.reported(whole)) if version else (0, 0)
    return pair if pair[0] > pair[1] else None


RULE = Rule(check, Sort.FACT)
