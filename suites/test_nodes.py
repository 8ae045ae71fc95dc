"""Status follows nodes as they join, are tainted and are lost."""

import pytest


@pytest.mark.reproduces("daemonset-ignores-taint")
def test_daemonset_follows_nodes_that_join_and_are_tainted(scenario):
    """A new node gets a pod. NoSchedule leaves a pod misscheduled, and NoExecute removes it."""
    pool = scenario.node_pool()
    first, second = pool.add(2)
    agent = scenario.apply("daemonset.yaml", template=pool.template())
    agent.wait_for_pods(ready=2)

    pool.add()
    agent.wait_for_pods(ready=3)
    agent.expect(desiredNumberScheduled=3, numberReady=3)

    scenario.hold(1)  # a sync that is still under way would see the taint by chance
    first.taint("maintenance")
    agent.expect(desiredNumberScheduled=2, numberMisscheduled=1)

    second.taint("maintenance", "NoExecute")
    agent.wait_for_pods(total=2)
    agent.expect(desiredNumberScheduled=1, numberReady=1, numberMisscheduled=1)


@pytest.mark.takes(seconds=55)
def test_pods_on_a_lost_node_stop_counting_as_ready(scenario):
    """Once the node controller gives a node up, no workload calls its pods ready."""
    pool = scenario.node_pool()
    (node,) = pool.add()
    web = scenario.apply("statefulset.yaml", replicas=1, template=pool.template())
    api = scenario.apply("deployment.yaml", replicas=1, template=pool.template())
    agent = scenario.apply(
        "daemonset.yaml", template=pool.template("node.kubernetes.io/unreachable")
    )
    for workload in (web, api, agent):
        workload.wait_for_pods(ready=1)

    node.lose()
    for workload in (web, api, agent):
        workload.wait_for_pods(ready=0)
    web.expect(replicas=1, readyReplicas=0)
    api.expect(replicas=1, readyReplicas=0, Available=False)
    agent.expect(desiredNumberScheduled=1, numberReady=0)


@pytest.mark.reproduces("daemonset-frozen-while-deleted")
def test_a_daemonset_that_is_being_deleted_counts_the_pods_that_are_left(scenario):
    """While its pods stop, a DaemonSet that is deleted in the foreground is still there to read."""
    agent = scenario.apply("daemonset.yaml", stop_seconds=2 * round(scenario.budget) + 2)
    agent.wait_for_pods(ready=agent.size)
    agent.expect(numberReady=agent.size)
    agent.delete("Foreground")
    agent.wait_until_gone()


@pytest.mark.reproduces("daemonset-ignores-deleted-node")
def test_daemonset_stops_counting_a_node_that_is_deleted(scenario):
    """When an autoscaler removes one of two nodes, a DaemonSet wants one pod."""
    pool = scenario.node_pool()
    first, _ = pool.add(2)
    agent = scenario.apply("daemonset.yaml", template=pool.template())
    agent.wait_for_pods(ready=2)
    agent.expect(desiredNumberScheduled=2, numberReady=2)
    scenario.hold(2)
    first.delete()
    agent.expect(desiredNumberScheduled=1)


@pytest.mark.takes(seconds=20)
@pytest.mark.reproduces("pod-ready-on-unready-node")
def test_pods_on_a_node_that_is_not_ready_stop_being_ready(scenario):
    """A node reports Ready=False, and goes on reporting."""
    pool = scenario.node_pool()
    (node,) = pool.add()
    scenario.apply("replicaset.yaml", replicas=1, template=pool.template()).wait_for_pods(ready=1)
    node.unready()


@pytest.mark.long
@pytest.mark.takes(seconds=75)
@pytest.mark.reproduces("pod-ready-on-unready-node", "pod-ready-on-lost-node")
def test_pods_on_an_unready_node_that_falls_silent_stop_being_ready(scenario):
    """A node reports Ready=False, and then nothing more, until it is given up."""
    pool = scenario.node_pool()
    (node,) = pool.add()
    scenario.apply("replicaset.yaml", replicas=1, template=pool.template()).wait_for_pods(ready=1)
    node.unready()
    node.lose()
    scenario.hold(2 * scenario.budget + 5)  # the node controller looks every 5 s
