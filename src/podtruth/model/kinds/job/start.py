"""When a Job started, and so when its activeDeadlineSeconds run out.

A Job starts when it is created, and again each time that it is resumed. Its controller notes that
in `startTime`, and counts the deadline from there. So a wrong `startTime` makes a wrong deadline
look right, and it is used only while it agrees with the creation or the resume that was seen.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from podtruth.history.records import Gap
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine, stretches, without_repeats
from podtruth.model.counting import UNDEFINED, Between, Truth, hull
from podtruth.model.fields import Time
from podtruth.model.kinds.job.record import STARTED, Job
from podtruth.model.lag import TIMER_ROUNDING


class _Run(NamedTuple):
    """A stretch of time in which a Job is not suspended. Its start is on our clock."""

    since: float
    earliest: float  # that it can have started. -FOREVER if that was before the history.
    latest: float  # by when its controller must have noted that


def _runs(owner: Life[Job], replay: Replay) -> Steps[_Run | None]:
    """None while it is suspended. Once it has said how it will end, it starts no more."""
    lag, ending = replay.lag(owner), owner.state.first(lambda job: job and job.ending)
    times: list[float] = [-FOREVER]
    runs: list[_Run | None] = [None]
    earliest, suspended_at = -FOREVER, None
    for since, until in stretches(owner.state.map(lambda job: job and not job.suspended)):
        if since > ending:
            break
        if since == owner.born:
            if replay.saw_creation(owner):
                earliest = lag.oldest_view(min(since, replay.local(owner.first.created)[0]))
        # Its controller may never hear of a short suspension, and then keeps the start that it has.
        elif suspended_at is None or lag.is_late(suspended_at, since):
            gaps = (g.since for g in replay.records(Gap) if g.since <= since <= lag.due(g.t))
            earliest = lag.oldest_view(min([since, *gaps])) - TIMER_ROUNDING
        times += [since, until]
        runs += [_Run(since, earliest, lag.due(max(since, replay.start))), None]
        suspended_at = until
    if times[-1] == FOREVER:
        del times[-1], runs[-1]
    return Steps(times, runs)


def _real(owner: Life[Job], replay: Replay) -> Life[Any]:
    """A cache may hold an old version of a Job, and that does not change when it was resumed."""
    return replay.lives[owner.uid]


def start_time(owner: Life[Job], replay: Replay) -> Truth | None:
    """None if the history has no start times, or no clock to set them against."""
    if STARTED not in owner.first.status or replay.clock is None:
        return None
    real, lag, (behind, ahead) = _real(owner, replay), replay.lag(owner), replay.clock
    said = real.state.map(lambda job: job.reported(STARTED) if job else 0)
    written = Steps(said.times, said.times)

    def true(run: _Run | None, written_at: float) -> Between:
        if run is None:  # a suspended Job may keep its last start time, or have none
            return UNDEFINED
        # A controller that is late notes the time at which it got there.
        latest = max(run.latest, lag.due(written_at))
        return Between(int(max(run.earliest + behind, 1)), int(min(latest + ahead, UNDEFINED.high)))

    steps = combine(true, replay.remembered(_runs, real), written)
    # The sync that finds that a Job has ended does not also resume it.
    ending = real.state.first(lambda job: job and job.ending)
    if ending < FOREVER:
        last = hull(lag.views(steps, ending))
        kept = [(t, value) for t, _, value in steps.pieces(end=ending)]
        steps = without_repeats([*(t for t, _ in kept), ending], [*(v for _, v in kept), last])
    truth = Truth(steps, "it had been created or resumed at about {}")
    truth.show = Time().show
    return truth


def deadlines(owner: Life[Job], replay: Replay) -> Iterator[tuple[float, float, float, float]]:
    """Each (from, until) in which it has a deadline, and the earliest and latest that can be."""
    runs = replay.remembered(_runs, _real(owner, replay))
    for since, until, job in owner.versions():
        for a, b, run in () if job.suspended else runs.pieces(since, until):
            noted = None if job.deadline is None else replay.local(job.deadline)
            if run and job.time_limit is not None:
                earliest, latest = run.earliest + job.time_limit, run.latest + job.time_limit
                if noted is None or noted[1] < earliest:
                    yield a, b, earliest, latest
                else:
                    yield a, b, min(noted[0], latest), min(noted[1], latest)
            elif noted and job.time_limit is None:  # an older history has no more than this
                yield a, b, *noted
