"""An upgrade of the control plane leaves workloads alone. These run with --upgrade-to.

The rules judge what matters here: `replaced`, `revision`, `budget`, `order` and every status.
"""

import pytest

pytestmark = pytest.mark.own_cluster(faults=False)
REVISED = {
    "statefulset": pytest.mark.reproduces("statefulset-upgrade-makes-revision"),
    "daemonset": pytest.mark.reproduces("daemonset-upgrade-makes-revision"),
}


def each(*kinds):
    cases = [pytest.param(kind, marks=REVISED.get(kind, ())) for kind in kinds]
    return pytest.mark.parametrize("kind", cases)


@each("statefulset", "deployment", "daemonset", "replicaset", "replicationcontroller")
def test_a_workload_at_rest_keeps_its_pods(scenario, kind):
    """No pod is replaced and no revision appears, and the new controller goes on counting."""
    workload = scenario.apply(f"{kind}.yaml")
    workload.wait_for_pods(ready=workload.size)
    scenario.settle()

    scenario.upgrade()
    scenario.hold(2 * scenario.budget)

    workload.wait_for_pods(total=workload.size, ready=workload.size)
    workload.pods()[0].delete()
    workload.wait_for_pods(total=workload.size, ready=workload.size)


@each("statefulset", "deployment", "daemonset")
def test_a_rollout_under_way_finishes(scenario, kind):
    """A rollout that the old controller began is finished by the new one, within its limits."""
    workload = scenario.apply(f"{kind}.yaml")
    workload.wait_for_pods(ready=workload.size)
    workload.update(ready=False)
    workload.wait_for_pods(updated=1)
    scenario.settle()

    scenario.upgrade()

    workload.come_to_rest()
    workload.wait_for_pods(total=workload.size, ready=workload.size, old=0)


@each("deployment", "daemonset")
def test_a_workload_that_was_rolled_back_keeps_its_pods(scenario, kind):
    """The pods that a failed rollout never reached are as much at rest as any others."""
    workload = scenario.apply(f"{kind}.yaml")
    workload.wait_for_pods(ready=workload.size)
    workload.update(ready=False)
    workload.wait_for_pods(updated=1)
    scenario.settle()
    workload.roll_back()
    workload.wait_for_pods(total=workload.size, ready=workload.size, old=0)
    scenario.hold(scenario.budget)

    scenario.upgrade()
    scenario.hold(2 * scenario.budget)
    workload.wait_for_pods(total=workload.size, ready=workload.size)


def test_a_job_goes_on_counting(scenario):
    """A Job keeps its running pods, and counts those that succeeded on either side."""
    batch = scenario.apply("job.yaml", parallelism=2, completions=3)
    batch.wait_for_pods(ready=2)
    batch.pods()[0].succeed()
    batch.wait_for_pods(ready=2, succeeded=1)
    scenario.settle()

    scenario.upgrade()
    scenario.hold(2 * scenario.budget)

    for pod in batch.pods(active=True):
        pod.succeed()
    batch.expect(succeeded=3, Complete=True)


@pytest.mark.min_kubernetes("1.21.0", "policy/v1")
def test_what_follows_pods_goes_on_following(scenario):
    """A quota, a disruption budget and a Service are true before an upgrade, and after it."""
    scenario.quota(pods=10)
    api = scenario.apply("deployment.yaml", replicas=2)
    scenario.apply("poddisruptionbudget.yaml", selector={"matchLabels": {"app": "api"}})
    scenario.apply("service.yaml", selector={"app": "api"})
    api.wait_for_pods(ready=2)
    scenario.settle()

    scenario.upgrade()

    api.scale(3)
    api.wait_for_pods(ready=3)
