"""A workload that has nothing in its way takes its next step, and no step too many."""

import pytest


@pytest.mark.parametrize(
    "policy",
    [
        pytest.param(
            "OrderedReady", marks=pytest.mark.reproduces("statefulset-waits-for-broken-pod")
        ),
        pytest.param(
            "Parallel",
            marks=pytest.mark.reproduces(
                "statefulset-parallel-waits-for-broken-pod", "statefulset-miscounts-current"
            ),
        ),
    ],
)
@pytest.mark.takes(seconds=20)
def test_a_rollback_replaces_the_broken_pod(scenario, policy):
    """An update's first pod never turns Ready. After the rollback it is replaced."""
    web = scenario.apply("statefulset.yaml", replicas=2, podManagementPolicy=policy)
    web.wait_for_pods(ready=2)
    web.update(ready=False)
    web.wait_for_pods(running=2, updated=1)
    scenario.hold(scenario.budget)  # real nodes take that long, and so outdate the first counts
    web.roll_back()
    web.expect(observedGeneration=3)


@pytest.mark.reproduces("statefulset-parallel-ignores-unready-pod")
def test_a_parallel_update_waits_for_a_pod_that_is_not_ready(scenario):
    """With the first of three pods not Ready, an update takes no second pod down."""
    web = scenario.apply("statefulset.yaml", podManagementPolicy="Parallel", ready=False)
    web.wait_for_pods(running=3)
    for pod in web.pods()[1:]:
        pod.ready()
    web.expect(readyReplicas=2)
    web.update()
    scenario.hold(1)
    web.pods()[0].ready()


@pytest.mark.takes(seconds=45)
@pytest.mark.reproduces("quota-room-goes-unnoticed")
def test_a_refused_pod_is_made_once_the_quota_has_room(scenario):
    """A quota refuses a pod for 22 s, which leaves its controller in a pause of 20 s."""
    scenario.quota(pods=0)
    scenario.apply("replicaset.yaml", replicas=1)
    scenario.wait_for_refusal()
    scenario.hold(22)
    scenario.quota(pods=1)


@pytest.mark.reproduces("deployment-surge-omits-stopping-pods")
def test_a_rollout_with_no_surge_runs_no_more_pods(scenario):
    """With maxSurge 0, two pods that are slow to stop are replaced with no third pod."""
    strategy = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
    stop = 2 * round(scenario.budget)
    api = scenario.apply("deployment.yaml", replicas=2, strategy=strategy, stop_seconds=stop)
    api.wait_for_pods(ready=2)
    api.update()
    api.wait_for_pods(total=2, ready=2, updated=2)


@pytest.mark.needs_feature("DaemonSetUpdateSurge")
@pytest.mark.reproduces("daemonset-counts-stopping-pod")
def test_a_surge_counts_its_new_pods_while_the_old_ones_stop(scenario):
    """Once each node's new pod is Ready, and its old one is deleted, the node is up to date."""
    surge = {"rollingUpdate": {"maxSurge": "100%", "maxUnavailable": 0}}
    agent = scenario.apply(
        "daemonset.yaml", updateStrategy=surge, stop_seconds=2 * round(scenario.budget) + 1
    )
    agent.wait_for_pods(ready=agent.size)
    scenario.hold(1)  # of two pods from the same second, their names decide which is the older
    agent.update()
    agent.wait_for_pods(total=agent.size, ready=agent.size, updated=agent.size)


@pytest.mark.reproduces("statefulset-ready-while-stopping")
def test_a_pod_that_is_being_deleted_is_not_ready(scenario):
    """One of a StatefulSet's two pods is deleted, and stays Ready while it stops."""
    web = scenario.apply("statefulset.yaml", replicas=2, stop_seconds=2 * round(scenario.budget))
    web.wait_for_pods(ready=2)
    pod = web.pods()[1]
    pod.delete()
    pod.wait_until_gone()


@pytest.mark.reproduces("availability-trusts-node-clock")
def test_min_ready_seconds_hold_on_a_node_whose_clock_is_behind(scenario):
    """A pod on a node that is a minute behind is not available at once."""
    pool = scenario.node_pool()
    pool.add(behind=60)
    api = scenario.apply(
        "deployment.yaml", replicas=1, minReadySeconds=40, template=pool.template()
    )
    api.wait_for_pods(ready=1)
    scenario.hold(scenario.budget + 1)
