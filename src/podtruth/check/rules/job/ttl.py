"""`ttl`: a finished Job was still there after its ttlSecondsAfterFinished."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about, lasting
from podtruth.check.rule import Rule, Sort
from podtruth.history.replay import Life
from podtruth.model.kinds.job.record import Job


def check(case: Case, owner: Life[Job]) -> Iterator[Finding]:
    replay, lag = case.replay, case.lag(owner)
    # Of a Job that had finished before the history, this is the latest that it can have.
    finished = max(owner.state.first(lambda job: job and job.finished), replay.start)
    ttls = owner.state.map(lambda job: job.ttl if job and not job.deleting else None)
    for since, until, ttl in ttls.pieces(finished, replay.end):
        if ttl is not None and until > lag.step_due(start := max(since, finished + ttl)):
            yield about(
                owner,
                "ttl",
                f"the TTL controller did not delete it {ttl} s after it had finished",
                excess=lag.step_excess(start, until),
                **lasting(replay, owner, start, until),
            )


_PROMISE = "A finished Job should be deleted after its ttlSecondsAfterFinished."
RULE = Rule(check, Sort.STALL, _PROMISE, about=Job)
