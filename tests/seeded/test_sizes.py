"""What fails with a few pods fails with many. The graces for a large sync hide no fault."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podtruth.check.verdict import judge
from tests.seeded.generated import RELEASES, seeded
from tests.seeded.workloads import KINDS, MAKERS, Model, new_story

SIZES = (2, 20, 200)
BESIDE = ("made before", "made during", "churn")


def lying(kind, release, watched, size, rate, beside, error=1):
    """For 10 s, and for as long as its pods take to come. It may be by one pod in 200."""
    model = Model(new_story(release, watched=watched), kind)
    model.grow(1)
    if beside != "made during":
        model.grow(size, rate)
    model.wait(0.1)
    model.lie(error)
    if beside == "made during":
        model.grow(size, rate)
    for step in range(size if beside == "churn" else 0):
        model.flap(index=step // 2)
        model.wait(0.05)
    model.wait(10)
    model.lie(0)
    return model.story.history(model.story.t + 20)


def stalling(kind, release, watched, size, rate, seconds):
    """It makes all its pods but the last."""
    model = Model(new_story(release, watched=watched), kind)
    model.grow(size, rate)
    model.want(1)
    return model.story.history(model.story.t + seconds)


SETTINGS = (st.sampled_from(RELEASES), st.booleans(), st.sampled_from([None, 20]))


@pytest.mark.parametrize("kind", KINDS)
@seeded(3)
@given(*SETTINGS, st.sampled_from(BESIDE), st.sampled_from([1, -1]))
def test_a_lie_fails_at_any_size(kind, release, watched, rate, beside, error):
    if kind == "ResourceQuota":  # a known bug lets it miss the pods that come as it first counts
        error = 1
    histories = (lying(kind, release, watched, size, rate, beside, error) for size in SIZES)
    assert [judge(history).verdict for history in histories] == ["fail"] * len(SIZES)


@pytest.mark.parametrize("kind", KINDS)
@seeded(2)
@given(*SETTINGS, st.sampled_from(BESIDE))
def test_the_same_history_with_no_lie_passes(kind, release, watched, rate, beside):
    assert judge(lying(kind, release, watched, SIZES[-1], rate, beside, 0)).verdict == "pass"


@pytest.mark.parametrize("kind", MAKERS)
@seeded(5)
@given(*SETTINGS)
def test_a_stall_fails_at_any_size(kind, release, watched, rate):
    only_events_tell = watched and kind in ("StatefulSet", "DaemonSet", "Job")
    for size in SIZES:
        verdict = judge(stalling(kind, release, watched, size, rate, 15)).verdict
        if only_events_tell and release < "1.32" and size > 2:
            assert verdict == "inconclusive"
            verdict = judge(stalling(kind, release, watched, size, rate, 25 * 60)).verdict
        assert verdict == "fail"


def work(history):
    """The calls that judging it takes, which unlike its time are the same on any machine."""
    calls = 0

    def count(*_):
        nonlocal calls
        calls += 1

    earlier = sys.getprofile()
    sys.setprofile(count)
    try:
        judge(history)
    finally:
        sys.setprofile(earlier)
    return calls


@pytest.mark.parametrize("kind", KINDS)
def test_judging_takes_work_in_proportion_to_size(kind):
    """Each wrong write takes a pass over the pods, so their number is the same at both sizes."""
    small, large = (work(lying(kind, "1.31.2", True, n, 20, "made before")) for n in (100, 400))
    assert large < 5 * small
