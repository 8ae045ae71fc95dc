"""While a quota refuses what stands between a workload and its pods, its status stays true."""

import pytest

ROOM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}


@pytest.mark.reproduces("deployment-frozen-by-refusal")
def test_a_deployment_whose_replicaset_is_refused_is_acknowledged(scenario):
    """A quota allows no ReplicaSet, and the Deployment says that it has seen its spec."""
    scenario.quota({"count/replicasets.apps": 0})
    api = scenario.apply("deployment.yaml", replicas=1)
    scenario.wait_for_refusal()
    api.expect(observedGeneration=1)


@pytest.mark.reproduces("deployment-frozen-by-refusal")
def test_a_deployment_counts_its_old_pods_while_its_update_is_refused(scenario):
    """A quota allows no second ReplicaSet, and a pod of the first turns Ready."""
    scenario.quota({"count/replicasets.apps": 1})
    api = scenario.apply("deployment.yaml", replicas=1, ready=False)
    api.wait_for_pods(running=1)
    api.expect(replicas=1, updatedReplicas=1)
    api.update()
    scenario.wait_for_refusal()
    api.pods()[0].ready()
    api.expect(readyReplicas=1)


@pytest.mark.reproduces("statefulset-frozen-by-quota")
def test_a_statefulset_whose_claim_is_refused_is_acknowledged(scenario):
    """A quota allows no claim, so the set gets no pod, and its status says so."""
    scenario.quota(persistentvolumeclaims=0)
    claims = [{"metadata": {"name": "data"}, "spec": ROOM}]
    web = scenario.apply("statefulset.yaml", replicas=1, volumeClaimTemplates=claims)
    scenario.wait_for_refusal()
    web.expect(observedGeneration=1, replicas=0)


@pytest.mark.min_kubernetes("1.21.0", "batch/v1")
def test_a_cronjob_whose_job_is_refused_has_none_active(scenario):
    """A quota allows no Job."""
    scenario.quota({"count/jobs.batch": 0})
    tick = scenario.apply("cronjob.yaml", schedule="@every 3s")
    scenario.wait_for_refusal()
    tick.expect(active=0)
