"""A scenario gives up only if its quota really let a pod through that it had no room for."""

import pytest

from podtruth.history.replay import Replay
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.scenario.quota import was_overrun
from tests.story import Story, pod_limit, pods_used


@pytest.mark.parametrize(("pods", "overrun"), [(2, False), (3, True)])
def test_a_full_quota_is_not_overrun(pods, overrun):
    story = Story()
    story.new(ResourceQuota, "cap", **pod_limit(2), **pods_used(0))
    for number in range(pods):
        story.pod(f"p{number}", None)
    assert was_overrun(Replay(story.history(10))) is overrun


def test_a_quota_that_is_lowered_under_its_pods_is_not_overrun():
    story = Story()
    story.new(ResourceQuota, "cap", **pod_limit(3), **pods_used(0))
    for number in range(3):
        story.pod(f"p{number}", None)
    story.change("cap", **pod_limit(2))
    assert not was_overrun(Replay(story.history(10)))
