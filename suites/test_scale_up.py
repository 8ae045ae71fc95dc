"""While a workload scales up, its status counts the pods that exist."""

import pytest

pytestmark = pytest.mark.core


@pytest.mark.extra_rules("own-creates")
@pytest.mark.reproduces("statefulset-omits-own-creates")
@pytest.mark.parametrize("policy", ["OrderedReady", "Parallel"])
def test_statefulset_counts_the_pods_it_just_created(scenario, policy):
    """The write that acknowledges a scale-up counts the pods that were created for it."""
    web = scenario.apply("statefulset.yaml", replicas=1, podManagementPolicy=policy)
    web.wait_for_pods(ready=1)
    web.expect(replicas=1, readyReplicas=1)

    web.scale(4)
    web.wait_for_pods(ready=4)
    web.expect(replicas=4, readyReplicas=4, currentReplicas=4, updatedReplicas=4)


def test_statefulset_pod_below_the_partition_keeps_its_revision(scenario):
    """A pod below the partition comes back on the old template, however often it is deleted.

    A status that omits the replacement pod sees only updated ones, and calls the update complete.
    """
    web = scenario.apply("statefulset.yaml", replicas=3)
    web.wait_for_pods(ready=3)
    web.update(updateStrategy={"rollingUpdate": {"partition": 1}})
    web.wait_for_pods(ready=3, updated=2)

    for _ in range(2):
        first = web.pods()[0]
        first.delete()
        first.wait_until_gone()
        web.wait_for_pods(ready=3)
    web.expect(replicas=3, readyReplicas=3)


@pytest.mark.parametrize("kind", ["deployment", "replicaset"])
def test_status_follows_a_scale_up(scenario, kind):
    """Every counter follows the pods from one replica to four."""
    workload = scenario.apply(f"{kind}.yaml", replicas=1)
    workload.wait_for_pods(ready=1)
    workload.expect(replicas=1, readyReplicas=1)

    workload.scale(4)
    workload.wait_for_pods(ready=4)
    workload.expect(replicas=4, readyReplicas=4, availableReplicas=4, observedGeneration=2)


def test_pending_pods_count_as_replicas_and_not_as_ready(scenario):
    """A pod counts from its creation, and as ready only once it has started."""
    worker = scenario.apply("replicaset.yaml", replicas=2, started=False)
    worker.wait_for_pods(total=2)
    worker.expect(replicas=2, readyReplicas=0)

    worker.pods()[0].start()
    worker.wait_for_pods(ready=1)
    worker.expect(replicas=2, readyReplicas=1)
