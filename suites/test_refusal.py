"""A pod that cannot be created does not hold up the status of those that were."""

import pytest


@pytest.mark.reproduces("availability-timer-skipped")
@pytest.mark.takes(seconds=35)
def test_a_pod_becomes_available_while_another_is_refused(scenario):
    """The one pod that a quota lets through is available minReadySeconds after it is Ready."""
    scenario.quota(pods=1)
    worker = scenario.apply("replicaset.yaml", replicas=2, minReadySeconds=14)
    worker.wait_for_pods(ready=1)  # while a retry is pending, which displaces the pod's timer
    (pod,) = worker.pods()
    # Each failed sync doubles the wait for the next retry, as a long refusal would. The one that
    # is left pending comes within 10.3 s or after 20 s, and so cannot stand in for the timer.
    for _ in range(20):
        pod.touch()
        scenario.hold(0.05)
    scenario.wait_for_refusal()
    worker.wait_for_pods(available=1)
    worker.expect(availableReplicas=1)


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(kind, marks=pytest.mark.reproduces(f"{kind}-frozen-by-refusal"))
        for kind in ("statefulset", "daemonset")
    ],
)
def test_a_workload_whose_pods_are_all_refused_is_acknowledged(scenario, kind):
    """Its pods name a service account that does not exist, and its status is written anyway."""
    workload = scenario.apply(f"{kind}.yaml", template={"spec": {"serviceAccountName": "absent"}})
    workload.expect(observedGeneration=1)


@pytest.mark.long
@pytest.mark.reproduces("failed-write-waits-for-back-off")
@pytest.mark.own_cluster
def test_a_failed_write_is_soon_tried_again_under_a_quota(scenario):
    """A DaemonSet that a quota holds back acknowledges a new template after one server error."""
    scenario.nodes(at_least=2)
    scenario.quota(pods=1)
    agent = scenario.apply("daemonset.yaml", updateStrategy={"type": "OnDelete"})
    agent.wait_for_pods(ready=1)
    scenario.wait_for_refusal()
    scenario.hold(22)  # until its retries are 20 s apart

    scenario.fault("refuse", kind="ControllerRevision")
    agent.update()
    scenario.settle()
