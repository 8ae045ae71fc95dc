import pytest

from podtruth.history import objects as o
from podtruth.history.records import Action, Crash, Subject
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import Story, healthy_replica_set


def rolling_deployment(**limits):
    story = Story()
    story.workload(Deployment, "d", replicas=3, strategy="RollingUpdate", **limits)
    story.workload(ReplicaSet, "old", owner="d", replicas=3)
    for name in "abc":
        story.pod(name, "old", ready=True)
    story.at(10).spec("d", template="t2")
    story.workload(ReplicaSet, "new", owner="d", template="t2")
    return story


def fields(story):
    return [finding.field for finding in story.findings(20, "budget")]


@pytest.mark.parametrize(("deleted", "found"), [("a", []), ("ab", ["maxUnavailable"])])
def test_a_controller_knows_of_its_own_deletions_however_quick(deleted, found):
    story = rolling_deployment(max_unavailable=1)
    for name in deleted:
        story.terminate(name)
    assert fields(story) == found


def test_the_scenarios_own_deletion_and_that_of_an_unready_pod_are_free():
    story = rolling_deployment(max_unavailable=0, max_surge=1)
    story.add(Action(story.t, "evict", story.subject("a")))
    story.terminate("a")
    story.unready("b")
    story.terminate("b")
    assert fields(story) == []


@pytest.mark.parametrize(("broke_at", "found"), [(13, []), (11, ["maxUnavailable"])])
def test_a_pod_that_broke_within_the_budget_may_be_unknown_to_it(broke_at, found):
    story = rolling_deployment(max_unavailable=1)
    story.at(broke_at).unready("c")
    story.at(15).terminate("a")
    assert fields(story) == found


@pytest.mark.parametrize(("size", "found"), [(1, []), (2, ["maxSurge"])])
def test_a_deployments_surge_bounds_the_specs_of_its_replica_sets(size, found):
    story = rolling_deployment(max_surge="25%")
    story.spec("new", replicas=size)
    assert fields(story) == found


@pytest.mark.parametrize(
    ("nodes", "min_ready", "found"),
    [
        (["n1"], 0, []),
        (["n1", "n2"], 0, ["maxSurge"]),
        (["n1", "n2"], 20, []),  # which leaves the old pods unavailable, and free to replace
        (["tainted"], 0, ["placement"]),
    ],
)
def test_a_daemonset_surges_on_so_many_eligible_nodes(nodes, min_ready, found):
    story = Story()
    for name in ("n1", "n2"):
        story.new(o.Node, name)
    story.new(o.Node, "tainted", taints=(o.Taint("dedicated", "NoSchedule"),))
    story.workload(DaemonSet, "ds", strategy="RollingUpdate", max_surge=1, max_unavailable=0)
    story.new(o.ControllerRevision, "r1", "ds", template="t1")
    for name in ("n1", "n2"):
        story.pod(f"old-{name}", "ds", ready=True, revision="r1", node=name)
    story.at(10).spec("ds", template="t2", min_ready=min_ready)
    story.new(o.ControllerRevision, "r2", "ds", template="t2")
    for name in nodes:
        story.pod(f"new-{name}", "ds", revision="r2", aimed_at=name)
    assert fields(story) == found


@pytest.mark.parametrize(
    ("stray", "found"), [("old-n2", []), ("new-n1", []), ("old-n3", ["maxSurge"])]
)
def test_a_pod_that_was_let_go_takes_no_part_in_a_surge(stray, found):
    story = Story()
    story.workload(DaemonSet, "ds", strategy="RollingUpdate", max_surge=1, max_unavailable=0)
    story.new(o.ControllerRevision, "r1", "ds", template="t1")
    for name in ("n1", "n2", "n3"):
        story.new(o.Node, name)
        story.pod(f"old-{name}", "ds", ready=True, revision="r1", node=name)
    story.at(10).spec("ds", template="t2")
    story.new(o.ControllerRevision, "r2", "ds", template="t2")
    story.pod("new-n1", "ds", revision="r2", aimed_at="n1")
    story.at(15).change(stray, labels={"app": "stray"}, owners=())
    story.pod("new-n2", "ds", revision="r2", aimed_at="n2")
    assert fields(story) == found


def test_a_pod_that_was_let_go_does_not_make_up_for_one_that_is_deleted():
    story = rolling_deployment(max_unavailable=1)
    story.at(11).change("c", labels={"app": "stray"}, owners=())
    story.at(15).terminate("a")
    assert fields(story) == ["maxUnavailable"]


@pytest.mark.parametrize(("alone", "verdict"), [(True, "fail"), (False, "inconclusive")])
def test_a_crash_is_put_down_only_to_a_scenario_that_ran_alone(alone, verdict):
    story = healthy_replica_set(Story())
    story.add(Crash(5, alone, "panic: oops"))
    assert story.judge(5).verdict == verdict


def test_once_an_outside_process_is_at_work_no_deletion_is_put_down_to_the_controller():
    story = rolling_deployment(max_unavailable=1)
    story.add(Action(story.t, "share", Subject("Namespace", "ns")))
    for name in "abc":
        story.terminate(name)
    assert fields(story) == []


@pytest.mark.parametrize(("nodes", "found"), [(10, ["placement"]), (200, [])])
def test_a_watch_knows_that_a_large_batch_of_pods_was_decided_on_before_a_taint(nodes, found):
    story = Story(passive=True)
    for n in range(nodes):
        story.new(o.Node, f"n{n}")
    story.at(10).workload(DaemonSet, "ds")
    story.new(o.ControllerRevision, "r1", "ds", template="t1")
    story.change("n0", taints=(o.Taint("dedicated", "NoSchedule"),))
    for n in range(1, nodes):
        story.at(10.1 + 8 * n / nodes).pod(f"p{n}", "ds", revision="r1", aimed_at=f"n{n}")
    story.pod("p0", "ds", revision="r1", aimed_at="n0")
    assert fields(story) == found
