import pytest

from podtruth.history.records import CONTROLLER_MANAGER, Action, Fault
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.derived import complete_deployment
from tests.story import Story, daemon_set, healthy_replica_set, stateful_set


def said(story):
    return [finding.what for finding in story.findings(story.t + 1, "headcount")]


@pytest.mark.parametrize(("after", "found"), [(2.9, 0), (3.1, 1)])
def test_a_pod_beyond_replicas_may_rest_only_on_a_recent_view(after, found):
    story = healthy_replica_set(Story(audited=True))
    story.at(10).scale("rs", 3)
    story.scale("rs", 2)
    story.at(10 + after).pod("extra", "rs")
    assert len(said(story)) == found


@pytest.mark.parametrize(("faulted", "found"), [(False, 1), (True, 0)])
def test_a_replica_set_knows_of_its_own_creates_unless_an_answer_was_lost(faulted, found):
    story = healthy_replica_set(Story(audited=True))
    story.at(10).scale("rs", 3)
    if faulted:
        story.add(Fault(10, 10, "lose", CONTROLLER_MANAGER))
    story.pod("wanted", "rs")
    story.pod("extra", "rs")
    assert len(said(story)) == found


def test_a_long_sync_may_go_on_creating_after_a_scale_down():
    story = healthy_replica_set(Story(audited=True))
    story.at(10).scale("rs", 9)
    story.scale("rs", 2)
    for number in range(7):
        story.at(11 + 2 * number).pod(f"slow{number}", "rs")
    assert said(story) == []


@pytest.mark.parametrize(("deleted", "found"), [(1, 0), (2, 1)])
def test_a_scale_down_deletes_only_the_surplus(deleted, found):
    story = healthy_replica_set(Story(audited=True), 3)
    story.at(10).scale("rs", 2)
    for index in range(deleted):
        story.terminate(f"p{index}")
    assert len(said(story)) == found


@pytest.mark.parametrize(
    ("broke_at", "victim", "found"), [(5, "p0", 1), (5, "p1", 0), (9, "p0", 0)]
)
@pytest.mark.parametrize("trouble", [{"ready": False}, {"ready": False, "phase": "Pending"}])
def test_a_scale_down_takes_the_pod_that_is_known_to_be_worse(trouble, broke_at, victim, found):
    story = healthy_replica_set(Story(audited=True))
    story.at(broke_at).change("p1", **trouble)
    story.at(10).scale("rs", 1)
    story.terminate(victim)
    assert len(said(story)) == found


@pytest.mark.parametrize("by", ["controller", "scenario", "anybody"])
@pytest.mark.parametrize(
    ("make", "pod"), [(healthy_replica_set, "p0"), (stateful_set, "web-1"), (daemon_set, "ds-0")]
)
def test_only_its_controller_is_blamed_for_deleting_a_wanted_pod(make, pod, by):
    story = make(Story(audited=by != "anybody"), 2).at(10)
    if by == "scenario":
        story.add(Action(10, "delete", story.subject(pod)))
    story.terminate(pod)
    assert len(said(story)) == (by == "controller")


@pytest.mark.parametrize(("replicas", "found"), [(3, 0), (2, 1)])
def test_a_stateful_set_creates_only_its_ordinals(replicas, found):
    story = stateful_set(Story(audited=True), 2)
    story.at(10).scale("web", replicas)
    story.pod("web-2", "web", revision="r1")
    assert len(said(story)) == found


@pytest.mark.parametrize(("revision", "found"), [("ds-t2", 0), ("ds-t1", 1)])
def test_a_daemon_set_puts_a_second_pod_on_a_node_only_to_surge(revision, found):
    story = daemon_set(Story(audited=True), 1)
    story.at(10).pod("second", "ds", node="n0", revision=revision)
    assert len(said(story)) == found


@pytest.mark.parametrize(
    ("victim", "moved_at", "found"), [("old-2", 5, 1), ("old-0", 5, 0), ("old-2", 9, 0)]
)
def test_a_deployment_gives_up_a_pod_that_shares_its_node(victim, moved_at, found):
    story = complete_deployment(Story(audited=True), 3)
    story.change("old-0", node="a")
    story.change("old-2", node="b")
    story.at(moved_at).change("old-1", node="a")
    story.at(10).scale("api", 2)
    story.scale("old", 2)
    story.terminate(victim)
    assert len(said(story)) == found


def test_the_pods_of_another_replica_set_count_towards_a_crowd():
    story = complete_deployment(Story(audited=True), 3)
    for name, node in (("old-0", "a"), ("old-1", "a"), ("old-2", "b")):
        story.change(name, node=node)
    story.workload(ReplicaSet, "new", owner="api", replicas=1, template="t2")
    story.pod("new-0", "new", ready=True, node="b")
    story.at(10).scale("old", 2)
    story.terminate("old-2")
    assert said(story) == []


@pytest.mark.parametrize(
    ("victim", "change", "found"),
    [("good", {"replicas": 1}, 1), ("bad", {"replicas": 1}, 0), ("good", {"suspended": True}, 0)],
)
def test_a_lower_parallelism_spares_the_ready_pod(victim, change, found):
    story = Story(audited=True)
    story.workload(Job, "job", replicas=2, completions=9)
    story.pod("good", "job", ready=True)
    story.pod("bad", "job", phase="Running")
    story.at(10).spec("job", **change)
    story.terminate(victim)
    assert len(said(story)) == found
