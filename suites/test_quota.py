"""While a ResourceQuota refuses some of a workload's pods, its status counts the others."""

import pytest

pytestmark = pytest.mark.core


@pytest.mark.reproduces("statefulset-frozen-by-quota")
@pytest.mark.parametrize("policy", ["OrderedReady", "Parallel"])
def test_statefulset_counts_the_pods_a_quota_lets_through(scenario, policy):
    """A StatefulSet of five under a quota of two reports two ready pods."""
    scenario.quota(pods=2)
    web = scenario.apply("statefulset.yaml", replicas=5, podManagementPolicy=policy)
    web.wait_for_pods(ready=2)
    scenario.wait_for_refusal()
    web.expect(replicas=2, readyReplicas=2)


@pytest.mark.reproduces("daemonset-frozen-by-quota")
def test_daemonset_counts_the_pods_a_quota_lets_through(scenario):
    """A DaemonSet under a quota of one pod fewer than its nodes reports the pods that it has."""
    nodes = scenario.nodes(at_least=2)
    scenario.quota(pods=nodes - 1)
    agent = scenario.apply("daemonset.yaml")
    agent.wait_for_pods(ready=nodes - 1)
    scenario.wait_for_refusal()
    agent.expect(
        desiredNumberScheduled=nodes,
        currentNumberScheduled=nodes - 1,
        numberReady=nodes - 1,
        updatedNumberScheduled=nodes - 1,
        numberAvailable=nodes - 1,
    )


def test_deployment_counts_the_pods_a_quota_lets_through(scenario):
    """A Deployment of four under a quota of two reports two ready pods. This is the control."""
    scenario.quota(pods=2)
    api = scenario.apply("deployment.yaml", replicas=4)
    api.wait_for_pods(ready=2)
    scenario.wait_for_refusal()
    api.expect(readyReplicas=2, updatedReplicas=2, availableReplicas=2, unavailableReplicas=2)


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param("statefulset", marks=pytest.mark.reproduces("statefulset-frozen-by-quota")),
        "deployment",
    ],
)
def test_status_catches_up_when_the_quota_is_raised(scenario, kind):
    """Once the quota allows it, the controller creates the missing pods and counts them."""
    scenario.quota(pods=2)
    workload = scenario.apply(f"{kind}.yaml", replicas=4)
    workload.wait_for_pods(ready=2)
    scenario.wait_for_refusal()
    workload.expect(readyReplicas=2)

    scenario.quota(pods=10)
    workload.wait_for_pods(ready=4)
    workload.expect(replicas=4, readyReplicas=4)


@pytest.mark.reproduces("statefulset-frozen-by-quota")
def test_statefulset_counts_the_pods_a_cpu_quota_lets_through(scenario):
    """The same holds when it is CPU that runs out: each pod requests 10m."""
    scenario.quota({"requests.cpu": "25m"})
    web = scenario.apply("statefulset.yaml", replicas=5)
    web.wait_for_pods(ready=2)
    scenario.wait_for_refusal()
    web.expect(replicas=2, readyReplicas=2)
