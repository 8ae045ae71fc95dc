"""How long a DaemonSet may keep a failed pod."""

import pytest

from podtruth.check.patience import decided_at
from podtruth.history import objects as o
from tests.rules.test_daemon_pods import failing, left_failed
from tests.story import Story, honest
from tests.tolerances.tables import outcome, table


def kept_after_three_failures(seconds):
    """The delay is 4 s by then, it may be waited twice, and a step may take 9 s."""
    story = left_failed(Story(), 0, 1, 2)
    return story.judge(story.t + seconds)


def failing_again_after(seconds):
    """After seven failures the delay is 64 s. An eighth doubles it, unless it is forgotten."""
    story, name = failing(Story(), 0, 1, 2, 4, 8, 16, 32)
    story.at(story.t + seconds).change(name, phase="Failed")
    story.remove(name)
    story.new(o.Pod, "last", "ds", node="n0", phase="Failed", labels=story.objects[name].labels)
    return honest(story, "ds").judge(story.t + 20)


@table(
    (kept_after_three_failures, 16.9, "pass"),
    (kept_after_three_failures, 17.1, "fail failed-pod"),
    (failing_again_after, 1799, "pass"),
    (failing_again_after, 1801, "fail failed-pod"),
)
def test_back_off(story, arguments, expected):
    assert outcome(story(*arguments)) == expected


@pytest.mark.parametrize(("due_in", "awaited"), [(19, True), (21, False)])
def test_a_scenario_waits_only_for_a_short_back_off(due_in, awaited):
    story = left_failed(Story(), 0, 1, 2, 4, 8)  # which is over within 32 s
    now = story.t + 32 - due_in
    assert (decided_at(story.history(), now) > now) == awaited
