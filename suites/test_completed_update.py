"""When an update of a StatefulSet or a DaemonSet goes on, and when it is complete."""

import pytest


@pytest.mark.needs_feature("StatefulSetMinReadySeconds")
@pytest.mark.reproduces("statefulset-completes-before-available")
@pytest.mark.takes(seconds=20)
def test_an_update_is_complete_only_once_its_pods_are_available(scenario):
    """currentRevision stays while the new pod is not Ready, and then for minReadySeconds."""
    web = scenario.apply("statefulset.yaml", replicas=1)
    web.wait_for_pods(ready=1)
    web.update(ready=False)
    web.wait_for_pods(running=1, updated=1)
    web.patch(minReadySeconds=30)
    scenario.hold(scenario.budget + 1)
    web.pods()[0].ready()
    scenario.hold(scenario.budget + 1)
    web.delete()
    web.wait_until_gone()


@pytest.mark.needs_feature("StatefulSetMinReadySeconds")
@pytest.mark.reproduces("statefulset-completes-with-pods-missing")
@pytest.mark.takes(seconds=15)
def test_an_update_is_not_complete_while_a_pod_is_missing(scenario):
    """The first pod is up to date and Ready, and the second has to wait for it."""
    web = scenario.apply("statefulset.yaml", replicas=1)
    web.wait_for_pods(ready=1)
    web.update(ready=False)
    web.wait_for_pods(running=1, updated=1)
    web.patch(minReadySeconds=30, replicas=2)
    scenario.hold(scenario.budget + 1)
    web.pods()[0].ready()
    scenario.hold(scenario.budget + 1)
    web.delete()
    web.wait_until_gone()


@pytest.mark.needs_feature("MaxUnavailableStatefulSet")
@pytest.mark.reproduces("statefulset-parallel-skips-min-ready")
@pytest.mark.takes(seconds=25)
def test_max_unavailable_counts_a_pod_that_is_not_yet_available(scenario):
    """With maxUnavailable: 1, a Parallel update waits minReadySeconds for each pod."""
    web = scenario.apply("statefulset.yaml", replicas=4, podManagementPolicy="Parallel")
    web.wait_for_pods(ready=4)
    scenario.hold(12)  # so that these pods are available under the new minReadySeconds
    strategy = {"rollingUpdate": {"maxUnavailable": 1, "partition": 1}}
    web.update(minReadySeconds=10, updateStrategy=strategy)
    scenario.hold(6)
    scenario.require(web.pods(updated=True), "an updated pod")
    web.delete()
    web.wait_until_gone()


@pytest.mark.needs_feature("StatefulSetStartOrdinal")
@pytest.mark.reproduces("statefulset-partition-counts-from-start")
@pytest.mark.takes(seconds=20)
def test_a_partition_is_an_ordinal_wherever_the_ordinals_start(scenario):
    """Of the pods 2 to 4, a partition of 2 holds none back."""
    web = scenario.apply("statefulset.yaml", replicas=3, ordinals={"start": 2})
    web.wait_for_pods(ready=3)
    web.update(updateStrategy={"rollingUpdate": {"partition": 2}})
    scenario.wait_until(lambda _: web.pods(updated=True), "an updated pod")


@pytest.mark.long
@pytest.mark.reproduces("daemonset-waits-for-dead-node")
@pytest.mark.takes(seconds=70)
def test_a_daemonset_updates_the_nodes_that_are_alive(scenario):
    """One of three nodes is lost, and then the template changes."""
    pool = scenario.node_pool()
    lost, _, _ = pool.add(3)
    agent = scenario.apply("daemonset.yaml", template=pool.template())
    agent.wait_for_pods(ready=3)
    lost.lose()
    agent.wait_for_pods(ready=2)
    agent.update()
    scenario.hold(1)
