"""`stale`: a field held a value that had not been true for longer than the allowed lag."""

from bisect import bisect_right
from collections.abc import Iterator

from podtruth.check.case import Case, Field
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Workload
from podtruth.history.replay import Life

_Piece = tuple[float, float, int, int]  # from, until, reported, truth


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding]:
    for field in case.fields(owner).values():
        yield from check_field(case, field)


def check_field(case: Case, field: Field) -> Iterator[Finding]:
    for start, end in field.disagreements(case.replay.start, case.replay.end):
        if case.lag(field.owner, field.name).is_late(start, end):
            episode = [(a, b, *error) for a, b, error in field.error.pieces(start, end) if error]
            if finding := _judge(case, field, episode):
                yield finding


def _judge(case: Case, field: Field, episode: list[_Piece]) -> Finding | None:
    """An episode is a stretch of unbroken disagreement. On a ramp it can be long and innocent."""
    start, end, lag = episode[0][0], episode[-1][1], case.lag(field.owner, field.name)
    sums_statuses = field.kind.controller.derivable is not None

    overdue: list[tuple[float, _Piece]] = []
    for piece in episode:
        since, until, reported, _ = piece
        fresh = max(start, field.truth.last_true(reported, since))
        if sums_statuses:  # a sum may never have been true; `invented` judges the write itself
            times = field.reported.times
            fresh = max(fresh, times[bisect_right(times, since) - 1])
        if lag.is_late(fresh, until):
            overdue.append((lag.excess(fresh, until), piece))
    if not overdue:
        return None

    # Report the worst of the pairs that lasted: a last flicker before recovery says little.
    def gravity(piece: _Piece) -> tuple[int, float]:
        since, until, reported, truth = piece
        return abs(reported - truth) if lag.bare.is_late(since, until) else 0, until - since

    at, _, reported, truth = max((piece for _, piece in overdue), key=gravity)
    return about(
        field.owner,
        "stale",
        f"{field.name} said {field.meaning.show(reported)} while {field.truth.explain(at, truth)}",
        field=field.name,
        reported=reported,
        truth=truth,
        at=at,
        excess=max(excess for excess, _ in overdue),
        varied=len(episode) > 1,
        **lasting(case.replay, field.owner, start, end),
    )


RULE = Rule(check, Sort.VALUE)
