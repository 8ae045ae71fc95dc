"""Properties of the stopwatch by which a controller is late, under any graces."""

from hypothesis import given
from hypothesis import strategies as st

from podtruth.history.steps import FOREVER
from podtruth.model.lag import Cause, Grace, Lag, always
from tests.seeded.generated import seeded

# Quarters add up exactly, and there are few enough of them for edges to coincide.
MOMENTS = st.integers(0, 120).map(lambda quarters: quarters / 4)
LENGTHS = st.integers(1, 40).map(lambda quarters: quarters / 4)
CAUSES = st.sampled_from([Cause.CANARY, Cause.RATE_LIMIT, Cause.STALL])
GRACES = st.one_of(
    st.builds(
        lambda start, length, *rest: Grace(start, start + length, *rest),
        MOMENTS,
        LENGTHS,
        CAUSES,
        st.one_of(LENGTHS, st.just(FOREVER)),
        st.booleans(),
    ),
    st.builds(always, st.just(Cause.BATCHING), LENGTHS),
)
LAGS = st.builds(Lag, st.just(3.0), st.lists(GRACES, max_size=6))
many = seeded(150)


@many
@given(LAGS, MOMENTS, LENGTHS)
def test_a_later_change_is_never_due_sooner(lag, t, later):
    assert t + 3 <= lag.due(t) <= lag.due(t + later)
    assert lag.due(t) <= lag.step_due(t) <= lag.step_due(t + later)
    assert lag.oldest_view(t) <= lag.oldest_view(t + later) <= t + later - 3


@many
@given(LAGS, MOMENTS, LENGTHS)
def test_graces_give_no_more_than_has_passed_or_than_their_bounds(lag, t, seconds):
    assert 0 <= lag.charged(t, t + seconds) <= seconds
    for cause, given_time in lag.given(t, t + seconds).items():
        graces = [grace for grace in lag.graces if grace.cause is cause]
        unbounded = sum(g.end - g.start for g in graces if g.bound == FOREVER)
        bound = max((g.bound for g in graces if g.bound < FOREVER), default=0)
        assert given_time <= unbounded + bound
    assert lag.charged(t, lag.due(t)) == 3
    assert lag.is_late(t, t + seconds) >= (lag.excess(t, t + seconds) > 0)


@many
@given(LAGS, GRACES, MOMENTS)
def test_one_more_grace_never_brings_a_deadline_forward(lag, grace, t):
    more = lag.with_graces(grace)
    assert more.due(t) >= lag.due(t)
    assert more.step_due(t) >= lag.step_due(t)
    assert more.oldest_view(t) <= lag.oldest_view(t)


@many
@given(LAGS, MOMENTS, LENGTHS)
def test_a_grace_that_begins_after_the_deadline_does_not_move_it(lag, t, later):
    start = lag.due(t) + later
    assert lag.with_graces(Grace(start, start + 100, Cause.FAULT)).due(t) == lag.due(t)


def test_a_bound_is_not_used_up_on_time_that_another_cause_covers():
    lag = Lag(3, [Grace(0, 6, Cause.STALL, 5), Grace(5, 8, Cause.CANARY, 5)])
    assert lag.with_graces(Grace(1, 5, Cause.CANARY, 5)).due(0) == lag.due(0) == 11
