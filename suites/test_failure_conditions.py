"""When pods are refused or unready, a workload's conditions say so, and say why."""

import pytest

TOO_SMALL = {
    "apiVersion": "v1",
    "kind": "LimitRange",
    "metadata": {"name": "floor"},
    "spec": {"limits": [{"type": "Container", "min": {"cpu": "100m"}}]},
}


@pytest.mark.takes(seconds=10)
@pytest.mark.reproduces("replicaset-failure-keeps-first-cause")
def test_replica_failure_names_the_present_cause(scenario):
    """A quota refuses a pod, and is lifted once a LimitRange refuses that pod too."""
    scenario.quota(pods=0)
    worker = scenario.apply("replicaset.yaml", replicas=1)
    scenario.wait_for_refusal()
    worker.expect(ReplicaFailure=True)
    scenario.apply_all([TOO_SMALL])
    scenario.hold(1.5)  # until admission knows of it
    scenario.quota(pods=5)
    worker.scale(2)  # which brings the next try forward
    scenario.hold(1)


@pytest.mark.takes(seconds=10)
@pytest.mark.reproduces("deployment-paused-ignores-failure")
def test_a_paused_deployment_tells_of_a_refused_pod(scenario):
    """It can still be scaled, and a quota refuses the new pod."""
    scenario.quota(pods=1)
    api = scenario.apply("deployment.yaml", replicas=1)
    api.wait_for_pods(ready=1)
    api.patch(paused=True)
    api.scale(2)
    scenario.wait_for_refusal()


@pytest.mark.takes(seconds=15)
@pytest.mark.reproduces("deployment-outage-has-no-deadline")
def test_a_pod_that_stays_unready_after_a_rollout_runs_out_of_time(scenario):
    """The only pod of a complete Deployment is unready for longer than the progress deadline."""
    api = scenario.apply("deployment.yaml", replicas=1, ready=False, progressDeadlineSeconds=4)
    api.wait_for_pods(running=1)
    (pod,) = api.pods()
    pod.ready()
    api.expect(availableReplicas=1)
    pod.unready()
    api.expect(availableReplicas=0)


@pytest.mark.takes(seconds=10)
@pytest.mark.reproduces("deployment-available-with-no-pod")
def test_a_deployment_with_no_ready_pod_is_not_available(scenario):
    """It has one replica, which never turns Ready, and a maxUnavailable of one."""
    strategy = {"rollingUpdate": {"maxUnavailable": 1}}
    api = scenario.apply("deployment.yaml", replicas=1, ready=False, strategy=strategy)
    api.wait_for_pods(running=1)
