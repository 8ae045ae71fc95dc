import pytest
from msgspec.structs import replace

from podtruth.errors import UsageError
from podtruth.history import objects as o
from podtruth.history.records import Seen
from podtruth.history.replay import Replay
from podtruth.record.skew import ClockEstimator
from tests.story import Story, counted, healthy_replica_set


def test_a_status_that_arrives_before_its_pod_is_put_after_it():
    story = healthy_replica_set(Story(), pods=0)
    story.at(5).scale("rs", 1)
    story.pod("p", "rs")
    story.status("rs", **counted(1, ready=0))
    story.records[-2] = replace(story.records[-2], t=9)  # the pod watch was held up
    assert [change.object.name for change in Replay(story.history(10)).changes[-2:]] == ["p", "rs"]
    assert story.judge(10).verdict == "pass"


def test_each_write_counts_once_at_its_earliest_sighting():
    story = Story()
    story.at(5).pod("p", None)
    story.add(Seen(4.0, "poll", story.objects["p"]))
    story.at(8).remove("p")
    story.add(Seen(7.0, "poll", replace(story.objects["p"], version=99), gone=True))
    changes = Replay(story.history(10)).changes
    assert [(c.t, c.object.version, c.gone) for c in changes] == [(4.0, 1, False), (7.0, 2, True)]


def test_whole_second_dates_narrow_to_the_clusters_clock():
    reports = []
    estimator = ClockEstimator(100.0, lambda low, high: reports.append((low, high)))
    for tenth in range(20):
        second = int(30.37 + tenth / 10)
        estimator.observe(
            f"Thu, 01 Jan 1970 00:00:{second} GMT", 100 + tenth / 10, 100.01 + tenth / 10
        )
    assert reports[-1] == pytest.approx((30.29, 30.4))


def test_one_uid_for_two_kinds_is_refused():
    story = Story()
    story.put(o.Node(uid=story.new(o.Pod, "p").uid, name="n", version=0))
    with pytest.raises(UsageError, match="one UID to a Pod and a Node"):
        story.judge(5)
