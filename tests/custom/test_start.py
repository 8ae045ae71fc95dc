"""An operator that is slow to start is not blamed, and does not pass."""

import pytest
from msgspec.structs import replace

from podtruth.history import records as r
from tests.custom.widgets import widget
from tests.story import Story

OPERATOR = r.Subject(r.OPERATOR, "python")


def started(first_step, allowed=30):
    story = Story()
    story.add(r.Action(0.7, "start", OPERATOR))
    widget({"observedGeneration": 1, "readyReplicas": 1}, story=story)
    story.header = replace(story.header, operator_start=allowed)
    story.at(first_step).pod("p", "w", ready=True)
    story.status("w", observedGeneration=1, readyReplicas=1)
    return story


@pytest.mark.parametrize(
    ("first_step", "allowed", "verdict"),
    [(25, 30, "pass"), (45, 30, "inconclusive"), (45, 50, "pass")],
)
def test_a_slow_start_is_inconclusive_until_it_is_allowed(first_step, allowed, verdict):
    result = started(first_step, allowed).judge(60)
    assert (result.verdict, result.findings) == (verdict, ())
    assert ("--operator-start" in str(result.reasons)) == (verdict == "inconclusive")


def test_a_lie_after_a_slow_start_still_fails():
    story = started(45)
    story.at(47).unready("p")
    assert story.judge(60).verdict == "fail"
