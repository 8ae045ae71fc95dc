"""Charges for creates that failed stay until a recount, and add up."""

import pytest

from podtruth.model.kinds.resourcequota import ResourceQuota
from tests.story import LABELS, Story, honest, pod_limit, stateful_set


@pytest.mark.parametrize(("recount", "verdict"), [(False, "known"), (True, "fail")])
def test_those_of_an_earlier_time_count_until_a_recount(recount, verdict):
    story = stateful_set(Story(), 1)
    story.new(ResourceQuota, "cap", status={"used.pods": 1}, **pod_limit(50))
    owners = story.objects["web-0"].owners

    def stray(start, end, used):
        story.at(start).change("web-0", labels={}, owners=())
        honest(story, "web").at(end - 0.1).status("cap", **{"used.pods": used})
        story.at(end).change(
            "web-0", labels=LABELS | {"controller-revision-hash": "r1"}, owners=owners
        )
        honest(story, "web")

    stray(10, 15, 12)
    if recount:
        story.at(20).change("cap", **pod_limit(60))
        story.status("cap", **{"used.pods": 1})
    stray(30, 35, 23)
    assert story.judge(45).verdict == verdict
