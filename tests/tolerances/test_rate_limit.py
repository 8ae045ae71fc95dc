"""A controller's client lets 30 requests through at once, and then 20 a second."""

from podtruth.history import records as r
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import Story, counted, healthy_replica_set
from tests.tolerances.tables import outcome, table


def _scale_up(story, pods, apart, seconds):
    """One sync makes pods so far `apart`. The first status comes after so many seconds."""
    start, had = story.t, story.objects["rs"].replicas
    story.spec("rs", replicas=had + pods)
    for index in range(pods):
        story.at(start + index * apart).pod(f"new-{index}", "rs")
    for t in sorted({seconds, max(seconds, pods * apart)}):
        made = sum(index * apart < t for index in range(pods))
        story.at(start + t + 0.002).status("rs", observedGeneration=2, **counted(had + made, had))
    return story.in_order_of_time().judge(story.t + 10)


def creates(pods, apart, seconds):
    return _scale_up(healthy_replica_set(Story(), 0).at(10), pods, apart, seconds)


def second_burst_after(pause):
    """If the first has spent the burst, the second waits 1.5 s in all. Its status takes 4 s."""
    return _scale_up(healthy_replica_set(Story(), 30).at(1 + pause), 30, 0.05, 4)


def replaces_pods_without_end(seconds):
    """Each of its syncs is for 40 pods at most, which take 2 s."""
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=40)
    for index in range(40):
        story.pod(f"p{index}", "rs")
    story.status("rs", **counted(40, 0))
    for index in range(300):
        story.add(r.Action(2 + index / 20, "delete", story.subject(f"p{index}")))
        story.at(2 + index / 20).remove(f"p{index}")
        story.pod(f"p{index + 40}", "rs")
    story.at(5.01).spec("rs", template="t2")
    story.at(5.01 + seconds).status("rs", observedGeneration=2)
    return story.in_order_of_time().judge(30)


@table(
    # No pod of the first 30 waits, and each of the others waits for 0.05 s.
    (creates, 30, 0.05, 2.9, "pass"),
    (creates, 30, 0.05, 3.1, "fail stale"),
    (creates, 50, 0.08, 3.95, "pass"),
    (creates, 50, 0.08, 4.1, "fail stale"),
    (second_burst_after, 8, "pass"),
    (second_burst_after, 10.1, "fail stale"),
    # It is given the time for two syncs.
    (replaces_pods_without_end, 6.9, "pass"),
    (replaces_pods_without_end, 7.1, "fail stale"),
    # A sync makes at most 500 pods, which take 25 s.
    (creates, 1100, 0.05, 52.92, "pass"),
    (creates, 1100, 0.05, 53.12, "fail stale"),
)
def test_rate_limit(story, arguments, expected):
    assert outcome(story(*arguments)) == expected
