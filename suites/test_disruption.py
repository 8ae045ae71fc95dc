"""A PodDisruptionBudget says truly how many pods can be spared, and evictions keep to it."""

import pytest

pytestmark = pytest.mark.min_kubernetes("1.21.0", "policy/v1")


def test_an_eviction_uses_up_the_budget_until_its_pod_is_replaced(scenario):
    """With one disruption allowed, a second eviction is refused until the first is made good."""
    api = scenario.apply("deployment.yaml", ready=False)
    api.wait_for_pods(running=3)
    first, second, _ = pods = api.pods()
    for pod in pods:
        pod.ready()
    guard = scenario.apply("poddisruptionbudget.yaml")
    guard.expect(expectedPods=3, currentHealthy=3, desiredHealthy=2, disruptionsAllowed=1)

    assert first.evict()
    first.wait_until_gone()
    api.wait_for_pods(running=3)
    guard.expect(currentHealthy=2, disruptionsAllowed=0)
    assert not second.evict()

    for pod in api.pods():
        pod.ready()
    guard.expect(currentHealthy=3, disruptionsAllowed=1)


@pytest.mark.reproduces("budget-gives-up-on-bare-pod")
def test_a_bare_pod_does_not_zero_the_budget(scenario):
    """A budget that selects a Deployment of three and one ownerless pod still allows one."""
    api = scenario.apply("deployment.yaml")
    api.wait_for_pods(ready=3)
    scenario.pod("bare", labels={"app": "api"}, ready=False)
    guard = scenario.apply("poddisruptionbudget.yaml")
    guard.expect(expectedPods=3, currentHealthy=3, disruptionsAllowed=1)


@pytest.mark.reproduces("budget-erases-conditions")
def test_another_controllers_condition_survives(scenario):
    """A condition that the disruption controller did not write outlasts its next sync."""
    api = scenario.apply("deployment.yaml", replicas=1, ready=False)
    api.wait_for_pods(running=1)
    (pod,) = api.pods()
    pod.ready()
    guard = scenario.apply("poddisruptionbudget.yaml")
    guard.expect(currentHealthy=1)
    guard.add_condition("Audited")
    scenario.hold(1)

    added = scenario.now()
    pod.unready()
    guard.expect(currentHealthy=0)
    scenario.never(
        lambda state: not state[guard].status["Audited"],
        "the foreign condition erased",
        since=added,
        about=guard,
    )


@pytest.mark.reproduces("budget-misses-relabelled-pod")
def test_a_relabelled_pod_leaves_the_budget(scenario):
    """A pod that the selector no longer matches is no longer counted as healthy."""
    pod = scenario.pod("bare", labels={"app": "api"}, ready=False)
    pod.ready()
    guard = scenario.apply("poddisruptionbudget.yaml", maxUnavailable=None, minAvailable=0)
    guard.expect(currentHealthy=1)
    scenario.hold(1)  # a sync that is still under way would see the change by chance
    pod.relabel(app="elsewhere")
    guard.expect(currentHealthy=0)


@pytest.mark.reproduces("budget-misses-scaling")
def test_a_budget_follows_a_scale_up_that_makes_no_pod(scenario):
    """An ordered StatefulSet that waits for its first pod is expected to have its new size."""
    web = scenario.apply("statefulset.yaml", replicas=2, ready=False)
    web.wait_for_pods(running=1)
    guard = scenario.apply("poddisruptionbudget.yaml", selector={"matchLabels": {"app": "web"}})
    guard.expect(expectedPods=2)
    scenario.hold(2)  # a sync that is still under way would see the change by chance
    web.scale(3)
    guard.expect(expectedPods=3)


@pytest.mark.reproduces("budget-misses-shared-pod")
def test_two_budgets_both_follow_a_pod_that_they_share(scenario):
    """When a pod that two budgets select turns Ready, each has one healthy pod."""
    api = scenario.apply("deployment.yaml", replicas=1, ready=False)
    api.wait_for_pods(running=1)
    (pod,) = api.pods()
    for name in ("one", "two"):
        scenario.apply("poddisruptionbudget.yaml", name=name).expect(expectedPods=1)
    scenario.hold(1)
    pod.ready()


@pytest.mark.reproduces("budget-needs-a-scale")
def test_a_budget_counts_the_healthy_pods_of_a_job(scenario):
    """A budget with maxUnavailable selects two ready pods, whose Job has no scale."""
    scenario.apply("job.yaml", parallelism=2).wait_for_pods(ready=2)
    scenario.apply("poddisruptionbudget.yaml", selector={"matchLabels": {"app": "batch"}})


def test_a_budget_adds_up_the_workloads_that_it_covers(scenario):
    """It selects the pods of a Deployment, a StatefulSet and a ReplicaSet, each of another size."""
    for kind, size in (("deployment", 1), ("statefulset", 2), ("replicaset", 3)):
        scenario.apply(f"{kind}.yaml", replicas=size).wait_for_pods(ready=size)
    apps = {"key": "app", "operator": "In", "values": ["api", "web", "worker"]}
    selector = {"matchLabels": None, "matchExpressions": [apps]}
    guard = scenario.apply("poddisruptionbudget.yaml", selector=selector, maxUnavailable="20%")
    guard.expect(expectedPods=6, desiredHealthy=4)
