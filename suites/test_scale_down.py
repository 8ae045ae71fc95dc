"""Scaling down removes the surplus pods promptly, and status counts those that are left."""

import pytest


@pytest.mark.parametrize("kind", ["replicaset", "replicationcontroller", "deployment"])
def test_a_terminating_pod_no_longer_counts(scenario, kind):
    """A ReplicaSet stops counting a pod as soon as it is marked for deletion."""
    workload = scenario.apply(f"{kind}.yaml", replicas=3, stop_seconds=5)
    workload.wait_for_pods(ready=3)
    workload.expect(replicas=3, readyReplicas=3, availableReplicas=3)
    workload.scale(1)
    workload.wait_for_pods(terminating=2)
    workload.expect(replicas=1, readyReplicas=1)
    workload.wait_for_pods(total=1)


@pytest.mark.reproduces("statefulset-ready-while-stopping")
def test_a_statefulset_counts_a_terminating_pod_until_it_is_gone(scenario):
    """Unlike a ReplicaSet, a StatefulSet counts a pod for as long as it exists."""
    web = scenario.apply("statefulset.yaml", podManagementPolicy="Parallel", stop_seconds=5)
    web.wait_for_pods(ready=3)
    web.scale(1)
    web.wait_for_pods(terminating=2)
    web.expect(replicas=3, currentReplicas=1)
    web.wait_for_pods(total=1)
    web.expect(replicas=1)


@pytest.mark.needs_feature("DeploymentReplicaSetTerminatingReplicas")
@pytest.mark.parametrize("kind", ["replicaset", "deployment"])
def test_terminating_pods_are_counted_apart(scenario, kind):
    """terminatingReplicas counts the pods that replicas has stopped counting."""
    workload = scenario.apply(f"{kind}.yaml", replicas=3, stop_seconds=5)
    workload.wait_for_pods(ready=3)
    workload.scale(1)
    workload.wait_for_pods(terminating=2)
    workload.expect(replicas=1, terminatingReplicas=2)
    workload.wait_for_pods(total=1)
    workload.expect(terminatingReplicas=0)


@pytest.mark.needs_feature("StatefulSetStartOrdinal")
def test_moving_the_first_ordinal_moves_the_pods(scenario):
    """Raising ordinals.start adds a pod at the top and removes the one at the bottom."""
    web = scenario.apply("statefulset.yaml", replicas=2, ordinals={"start": 5})
    web.wait_for_pods(ready=2)
    first = web.pods()[0]
    web.patch(ordinals={"start": 6})
    first.wait_until_gone()
    web.wait_for_pods(ready=2)
    web.expect(replicas=2, readyReplicas=2)
    assert [pod.name for pod in web.pods()] == ["web-6", "web-7"]


@pytest.mark.needs_feature("StatefulSetMinReadySeconds")
@pytest.mark.reproduces("statefulset-scale-down-waits", "statefulset-scale-down-crashes")
@pytest.mark.takes(seconds=55)
def test_a_surplus_pod_need_not_be_available_to_be_removed(scenario):
    """An ordered StatefulSet that is scaled down removes a pod that has only just turned Ready."""
    web = scenario.apply("statefulset.yaml", replicas=1)
    web.wait_for_pods(ready=1)
    scenario.hold(16)  # so that this pod is available under the new minReadySeconds
    web.patch(replicas=2, minReadySeconds=15)
    web.wait_for_pods(ready=2)
    web.expect(readyReplicas=2)

    web.scale(1)
    web.wait_for_pods(total=1)
    web.expect(replicas=1)


@pytest.mark.needs_feature("StatefulSetMinReadySeconds")
@pytest.mark.reproduces("statefulset-availability-stuck")
@pytest.mark.takes(seconds=40)
def test_a_pod_becomes_available_while_a_surplus_one_waits_for_it(scenario):
    """The pod that an ordered scale-down waits for is counted minReadySeconds after it recovers."""
    web = scenario.apply("statefulset.yaml", replicas=2, ready=False)
    for ordinal in range(2):
        web.wait_for_pods(running=ordinal + 1)
        web.pods()[ordinal].ready()
    scenario.hold(9)  # so that these pods are available under the new minReadySeconds
    web.patch(minReadySeconds=8)
    web.expect(observedGeneration=2, availableReplicas=2)

    first, began = web.pods()[0], scenario.now()
    first.unready()
    web.expect(availableReplicas=1)
    web.scale(1)
    scenario.hold(began + 3 - scenario.now())
    first.ready()
    scenario.require(scenario.now() - began < 7, "a pod Ready behind the set's timer")
    scenario.hold(9)


@pytest.mark.reproduces("statefulset-quota-blocks-scale-down", "statefulset-frozen-by-quota")
@pytest.mark.takes(seconds=20)
def test_a_refused_pod_does_not_block_a_scale_down(scenario):
    """A Parallel StatefulSet that is over its quota gets back under it by scaling down."""
    web = scenario.apply("statefulset.yaml", replicas=4, podManagementPolicy="Parallel")
    web.wait_for_pods(ready=4)
    web.expect(readyReplicas=4)
    scenario.quota(pods=3)
    first = web.pods()[0]
    first.delete()
    first.wait_until_gone()
    scenario.wait_for_refusal()

    web.scale(2)
    web.wait_for_pods(total=2, ready=2)
    web.expect(replicas=2)
