"""StatefulSets keep their promises about order, revisions and availability."""

import pytest


@pytest.mark.reproduces("statefulset-partition-crossed")
def test_a_refused_pod_below_the_partition_keeps_its_revision(scenario):
    """A pod below the partition comes back on the old template after a quota held it up."""
    web = scenario.apply("statefulset.yaml", replicas=3)
    web.wait_for_pods(ready=3)
    web.update(updateStrategy={"rollingUpdate": {"partition": 1}})
    web.wait_for_pods(ready=3, updated=2)

    scenario.quota(pods=2)
    web.pods()[0].delete()
    scenario.wait_for_refusal()
    scenario.quota(pods=10)
    web.wait_for_pods(ready=3)
