"""A workload that a finalizer keeps after its deletion is no longer managed."""

import pytest


@pytest.mark.min_kubernetes("1.21.0", "batch/v1")
@pytest.mark.reproduces("daemonset-frozen-while-deleted")
@pytest.mark.takes(seconds=20, pods=10)
def test_a_workload_that_is_being_deleted_gets_nothing_new(scenario):
    """Each kind is deleted, and then has a reason to create a pod, a ReplicaSet or a Job."""
    worker = scenario.apply("replicaset.yaml", replicas=1)
    web = scenario.apply("statefulset.yaml", replicas=1)
    agent = scenario.apply("daemonset.yaml")
    api = scenario.apply("deployment.yaml", replicas=1)
    batch = scenario.apply("job.yaml", parallelism=1)
    tick = scenario.apply("cronjob.yaml", schedule="@every 2s", suspend=True)
    for workload in (worker, web, api, batch):
        workload.wait_for_pods(ready=1)
    agent.wait_for_pods(ready=agent.size)
    for workload in (worker, web, agent, api, batch, tick):
        workload.pin()
        workload.delete()
    scenario.hold(scenario.budget + 1)

    for workload in (worker, web, agent):
        workload.pods()[0].delete()
    api.update()
    batch.pods()[0].succeed()
    tick.patch(suspend=False)
    scenario.hold(scenario.budget)
