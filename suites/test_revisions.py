"""A StatefulSet's current revision moves when an update is complete, and not before."""

import pytest


@pytest.mark.takes(seconds=15)
@pytest.mark.reproduces("statefulset-partition-crossed", "statefulset-frozen-by-quota")
def test_a_refused_pod_below_the_partition_keeps_its_revision(scenario):
    """A pod below the partition comes back on the old template after a quota held it up."""
    web = scenario.apply("statefulset.yaml", replicas=3)
    web.wait_for_pods(ready=3)
    web.update(updateStrategy={"rollingUpdate": {"partition": 1}})
    web.wait_for_pods(ready=3, updated=2)

    scenario.quota(pods=2)
    web.pods()[0].delete()
    scenario.wait_for_refusal()
    web.expect(replicas=2, readyReplicas=2)
    scenario.quota(pods=10)
    web.wait_for_pods(ready=3)


@pytest.mark.takes(seconds=15)
@pytest.mark.reproduces("statefulset-on-delete-revision")
def test_replacing_every_pod_by_hand_completes_the_update(scenario):
    """Under OnDelete, once every pod has been replaced, they are all on the current revision."""
    web = scenario.apply("statefulset.yaml", replicas=2, updateStrategy={"type": "OnDelete"})
    web.wait_for_pods(ready=2)
    web.update()
    web.expect(observedGeneration=2)
    for pod in web.pods():
        pod.delete()
    web.wait_for_pods(total=2, ready=2, updated=2)
    web.expect(currentReplicas=2, updatedReplicas=2)


@pytest.mark.takes(seconds=15)
@pytest.mark.reproduces("statefulset-zero-forgets-partition")
def test_a_partition_survives_scaling_to_zero(scenario):
    """Pods below the partition come back on the old template after a scale to zero."""
    web = scenario.apply("statefulset.yaml", replicas=4)
    web.wait_for_pods(ready=4)
    web.update(updateStrategy={"rollingUpdate": {"partition": 2}})
    web.wait_for_pods(ready=4, updated=2)
    web.scale(0)
    web.wait_for_pods(total=0)
    web.expect(replicas=0)

    empty = scenario.now()
    web.scale(2)
    web.wait_for_pods(ready=2)
    scenario.never(
        lambda state: any("podtruth.dev/update" in pod.labels for pod in state.pods),
        "a pod on the new template",
        since=empty,
        about=web,
    )


@pytest.mark.long
@pytest.mark.reproduces("statefulset-forgets-first-revision")
@pytest.mark.own_cluster
def test_an_update_before_the_first_status_is_not_yet_complete(scenario):
    """The controller creates a pod, and restarts. By then a partition holds back a new template."""
    scenario.fault("kill", kind="Pod", write=1)
    web = scenario.apply("statefulset.yaml", replicas=1)
    web.wait_for_pods(total=1)
    web.update(updateStrategy={"rollingUpdate": {"partition": 1}})
    scenario.settle()
    scenario.hold(scenario.budget + 1)


@pytest.mark.takes(seconds=15)
@pytest.mark.reproduces("statefulset-miscounts-current")
def test_replacing_a_pod_of_a_third_revision_leaves_the_current_count(scenario):
    """The pod below the partition stays counted while a second update replaces the one above."""
    web = scenario.apply("statefulset.yaml", replicas=2)
    web.wait_for_pods(ready=2)
    web.update(updateStrategy={"rollingUpdate": {"partition": 1}})
    web.wait_for_pods(ready=2, updated=1)
    scenario.hold(scenario.budget + 1)
    web.update()
    web.wait_for_pods(ready=2, updated=1)
    web.expect(currentReplicas=1, updatedReplicas=1)
