"""A controller's client lets 30 requests through at once, and then 20 a second."""

import pytest

from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import Story, counted, healthy_replica_set, stateful_set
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


def _fifty_requests(story, name, request, seconds):
    """They come 0.08 s apart. The new spec is acknowledged after so many seconds."""
    story.at(20).spec(name)
    for index in range(50):
        request(story.at(20 + index * 0.08), index)
    story.at(20 + seconds).status(name, observedGeneration=2)
    found = story.in_order_of_time().findings(40, "stale")
    return [finding for finding in found if finding.field == "observedGeneration"]


def _adopts(seconds):
    story = healthy_replica_set(Story(), 0)
    story.workload(ReplicaSet, "former")
    for index in range(50):
        story.pod(f"p{index}", "former" if index % 2 else None)
        story.change(f"p{index}", owners=())
    owners = (o.Owner("ReplicaSet", "rs", story.objects["rs"].uid, True),)
    return _fifty_requests(story, "rs", lambda s, n: s.change(f"p{n}", owners=owners), seconds)


def _makes_claims(seconds):
    story = stateful_set(Story(), 25, claims=("a", "b"))

    def claim(story, index):
        story.new(o.PersistentVolumeClaim, f"{'ab'[index % 2]}-web-{index // 2}")

    return _fifty_requests(story, "web", claim, seconds)


def _takes_claims(seconds):
    story = stateful_set(Story(), 50, claims=("a",))
    for index in range(50):
        story.new(o.PersistentVolumeClaim, f"a-web-{index}")
    owners = (o.Owner("StatefulSet", "web", story.objects["web"].uid, True),)
    return _fifty_requests(
        story, "web", lambda s, n: s.change(f"a-web-{n}", owners=owners), seconds
    )


@pytest.mark.parametrize(("seconds", "late"), [(3.95, False), (4.1, True)])
@pytest.mark.parametrize("story", [_adopts, _makes_claims, _takes_claims])
def test_its_other_requests_wait_their_turn_too(story, seconds, late):
    assert bool(story(seconds)) == late


@pytest.mark.parametrize(("pods", "seconds", "late"), [(50, 4.9, 0), (50, 5.1, 1), (30, 4.1, 1)])
def test_a_job_counts_its_pods_once_it_has_taken_each_finalizer_off(pods, seconds, late):
    """Its controller also gathers changes for 1 s."""
    story = Story()
    story.workload(Job, "job", replicas=pods, completions=pods)
    for index in range(pods):
        story.pod(f"p{index}", "job", finalizers=(o.JOB_TRACKING,))
    story.at(20)
    for index in range(pods):
        story.change(f"p{index}", phase="Succeeded")
    for index in range(pods):
        story.at(21 + index * 0.07).change(f"p{index}", finalizers=())
    story.at(20 + seconds).status("job", succeeded=pods)
    assert sum(f.field == "succeeded" for f in story.findings(40, "stale")) == late


@pytest.mark.parametrize(
    ("related", "seconds", "late"), [(True, 3.95, False), (True, 4.1, True), (False, 3.95, True)]
)
def test_the_replica_sets_of_one_deployment_wait_behind_each_other(related, seconds, late):
    story = Story()
    story.workload(Deployment, "api")
    story.workload(ReplicaSet, "rs", owner="api", replicas=25)
    story.workload(ReplicaSet, "other", owner="api" if related else None, replicas=25)

    def create(story, index):
        story.pod(f"p{index}", "rs" if index % 2 else "other")

    found = _fifty_requests(story, "rs", create, seconds)
    assert any(finding.name == "rs" for finding in found) == late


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
