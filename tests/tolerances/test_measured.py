"""A delay that was only measured leaves a finding undecided, and only as far as it reaches."""

from podtruth.history import records as r
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import EPOCH, Story, counted, healthy_replica_set
from tests.tolerances.tables import counted_after, outcome, table


def healthy_canary(seconds):
    story = Story(canaries=("ReplicaSet",))
    story.probes("ReplicaSet", 60)
    return counted_after(story, seconds)


def _slow_canary():
    """Every answer takes 1 s."""
    story = Story(canaries=("ReplicaSet",))
    for second in range(60):
        story.add(r.Probe(second + 1, second, "ReplicaSet"))
    return story


def slow_canary(seconds):
    """Two requests, and the one write that is near."""
    return counted_after(_slow_canary(), seconds)


def slow_canary_and_many_writes(seconds):
    """Two requests, and three of the writes."""
    story = healthy_replica_set(_slow_canary())
    story.at(30).unready("p0")
    for second in range(25, 38):
        story.at(second + 0.5).change("rs", labels={"touched": str(second)})
    story.at(30 + seconds).status("rs", **counted(2, ready=1))
    return story.in_order_of_time().judge(60)


def slow_canary_and_20_creates(created_at, seconds):
    """Twelve requests count, if they are near. A pod stops being Ready at 30 s."""
    story = healthy_replica_set(_slow_canary())
    if created_at > 30:
        story.at(30).unready("p0")
    story.at(created_at).scale("rs", 22)
    for index in range(20):
        story.pod(f"new-{index}", "rs")
    story.status("rs", replicas=22, fullyLabeledReplicas=22)
    if created_at < 30:
        story.at(30).unready("p0")
    story.at(30 + seconds).status("rs", **counted(22, ready=1))
    return story.in_order_of_time().judge(60)


def stalled_for_2_s(seconds):
    story = Story()
    story.add(r.Stall(32, 30))
    return counted_after(story, seconds)


def clock_known_to(width):
    story = Story()
    story.records = [r.Synced(0.5, True), r.Clock(0.5, EPOCH, EPOCH + width)]
    return counted_after(story, 10)


def kubelet_3_s_late(seconds):
    """The pod is Ready since 10 s, and so available at 20 s. One of the 3 s may be rounding."""
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=1, min_ready=10)
    story.pod("p", "rs")
    story.status("rs", **counted(1, ready=0))
    story.at(13).change("p", phase="Running", ready=True, ready_since=EPOCH + 10)
    story.status("rs", readyReplicas=1)
    story.at(20 + seconds).status("rs", availableReplicas=1)
    return story.judge(60)


@table(
    (healthy_canary, 2.9, "pass"),
    (healthy_canary, 3.1, "fail stale"),
    (slow_canary, 5.9, "inconclusive delay"),
    (slow_canary, 6.1, "fail stale"),
    (slow_canary_and_many_writes, 7.9, "inconclusive delay"),
    (slow_canary_and_many_writes, 8.1, "fail stale"),
    (slow_canary_and_20_creates, 36, 14.9, "inconclusive delay"),
    (slow_canary_and_20_creates, 36, 15.1, "fail stale"),
    (slow_canary_and_20_creates, 28, 6.5, "inconclusive delay"),
    (slow_canary_and_20_creates, 26, 6.5, "fail stale"),
    (stalled_for_2_s, 4.9, "inconclusive delay"),
    (stalled_for_2_s, 5.1, "fail stale"),
    (clock_known_to, 1.6, "inconclusive clock_jumped"),
    (clock_known_to, 1.4, "fail stale"),
    (kubelet_3_s_late, 4.9, "inconclusive delay"),
    (kubelet_3_s_late, 5.1, "fail stale"),
)
def test_measured(story, arguments, expected):
    assert outcome(story(*arguments)) == expected
