import pytest

from podtruth.history import objects as o
from podtruth.history.records import Clock
from podtruth.history.selectors import eligible
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import EPOCH, Story, stateful_set


def pods_in_every_state(story, owner, prefix):
    story.pod(f"{prefix}-0", owner, ready=True, revision="r1")
    story.pod(f"{prefix}-1", owner, revision="r1")
    story.pod(f"{prefix}-2", owner, ready=True, revision="r1")
    story.terminate(f"{prefix}-2")
    story.pod(f"{prefix}-3", owner, phase="Failed", revision="r1")
    story.pod(f"{prefix}-4", owner, ready=True, labels={"app": "released"})
    story.pod(f"{prefix}-5", None, ready=True)


def test_replica_set_counts_only_active_pods_that_it_owns():
    story = Story()
    story.workload(ReplicaSet, "rs", template_labels={"app": "x", "tier": "web"})
    pods_in_every_state(story, "rs", "p")
    story.change("p-0", labels={"app": "x", "tier": "web"})
    assert story.truth("rs", 2) == {
        "observedGeneration": 1,
        "replicas": 2,
        "ReplicaFailure": (0, 1),
        "fullyLabeledReplicas": 1,
        "readyReplicas": 1,
        "availableReplicas": 1,
    }


def test_stateful_set_counts_deleting_and_terminal_members():
    story = stateful_set(Story(), 0)
    pods_in_every_state(story, "web", "web")
    story.pod("other-0", "web", ready=True)
    assert story.truth("web", 2) == {
        "currentRevision": 1,
        "updateRevision": 1,
        "observedGeneration": 1,
        "replicas": 4,
        "readyReplicas": 2,
        "availableReplicas": 2,
        "currentReplicas": 3,
        "updatedReplicas": 3,
    }


def test_stateful_set_has_no_available_replicas_before_1_22():
    assert "availableReplicas" not in stateful_set(Story("1.21.2"), 1).truth("web", 2)


def test_availability_runs_from_the_stored_whole_second():
    story = Story()
    story.workload(ReplicaSet, "rs", min_ready=5)
    story.at(2.9).pod("p", "rs", ready=True)
    assert [story.truth("rs", t)["availableReplicas"] for t in (6.9, 6.995, 7.1)] == [0, (0, 1), 1]


def test_availability_follows_the_clusters_clock():
    story = Story()
    story.records[1] = Clock(0.5, EPOCH + 30, EPOCH + 30.01)
    story.workload(ReplicaSet, "rs", min_ready=5)
    story.at(2).pod("p", "rs", ready=True)
    story.change("p", ready_since=EPOCH + 32)
    assert [story.truth("rs", t)["availableReplicas"] for t in (6.9, 7.1)] == [0, 1]


def test_deployment_sums_its_replica_sets_each_with_its_own_min_ready():
    story = Story()
    story.workload(Deployment, "d", template="t2", min_ready=9)
    story.workload(ReplicaSet, "old", owner="d", replicas=2)
    story.workload(ReplicaSet, "new", owner="d", replicas=2, template="t2", min_ready=9)
    for name, owner in (("a", "old"), ("b", "old"), ("c", "new")):
        story.pod(name, owner, ready=True)
    assert story.truth("d", 2) == {
        "Available": 1,
        "observedGeneration": 1,
        "replicas": 3,
        "readyReplicas": 3,
        "availableReplicas": 2,
        "updatedReplicas": 1,
        "unavailableReplicas": 2,
        "ReplicaFailure": 0,
    }


def daemon_set(version="1.34.3"):
    story = Story(version)
    for name in ("n1", "n2"):
        story.new(o.Node, name)
    story.new(o.Node, "n3", taints=(o.Taint("gpu", "NoSchedule"),))
    story.workload(DaemonSet, "ds", template="t2", template_generation="2")
    story.new(
        o.ControllerRevision,
        "ds-h2",
        "ds",
        template="t2",
        labels={"controller-revision-hash": "h2"},
    )
    return story


def test_a_surging_node_is_ready_by_any_pod_and_up_to_date_by_its_oldest():
    story = daemon_set()
    story.pod("old", "ds", node="n1", revision="h1")
    story.at(3).pod("surge", "ds", node="n1", ready=True, revision="h2")
    story.pod("unbound", "ds", aimed_at="n2", revision="h2")
    story.pod("stray", "ds", node="n3", ready=True, revision="h2")
    assert story.truth("ds", 4) == {
        "observedGeneration": 1,
        "desiredNumberScheduled": 2,
        "currentNumberScheduled": 2,
        "numberMisscheduled": 1,
        "numberReady": 1,
        "numberAvailable": 1,
        "numberUnavailable": 1,
        "updatedNumberScheduled": 1,
    }
    story.at(5).terminate("old")
    assert story.truth("ds", 6).items() >= {("numberReady", 1), ("updatedNumberScheduled", 2)}


@pytest.mark.parametrize("version", ["1.24.3", "1.34.3"])
def test_daemon_set_skips_finished_deleting_pods(version):
    story = daemon_set(version)
    story.pod("p", "ds", node="n1", phase="Failed", deleting=True)
    assert story.truth("ds", 2)["currentNumberScheduled"] == 0


def test_a_deleting_daemon_set_may_say_anything():
    story = daemon_set()
    story.terminate("ds", generation=2)
    story.pod("p", "ds", node="n1", ready=True)
    assert story.judge(20).verdict == "pass"


GPU = o.Taint("gpu", "NoSchedule", "a")


@pytest.mark.parametrize(
    ("taint", "placement", "expected"),
    [
        (GPU, {}, False),
        (GPU, {"tolerations": (o.Toleration("gpu", value="a"),)}, True),
        (GPU, {"tolerations": (o.Toleration("gpu", value="b"),)}, False),
        (GPU, {"tolerations": (o.Toleration(),)}, True),
        (o.Taint("gpu", "PreferNoSchedule"), {}, True),
        (o.Taint("node.kubernetes.io/not-ready", "NoExecute"), {}, True),
        (o.Taint("node.kubernetes.io/not-ready", "NoSchedule"), {}, False),
        (
            o.Taint("node.kubernetes.io/network-unavailable", "NoSchedule"),
            {"host_network": True},
            True,
        ),
        (None, {"required": (o.Requirement("cores", "Gt", ("8",)),)}, False),
        (None, {"any_of": ((), (o.Requirement(o.NODE_NAME, "In", ("n",)),))}, True),
        (None, {"any_of": ((),)}, False),
    ],
)
def test_node_eligibility(taint, placement, expected):
    node = o.Node(
        uid="u", name="n", version=1, labels={"cores": "4"}, taints=(taint,) * bool(taint)
    )
    assert eligible(node, o.Placement(**placement)) is expected
