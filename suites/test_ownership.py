"""A workload counts the pods that it adopts, and stops counting those that it releases."""

import pytest


@pytest.mark.parametrize(
    ("kind", "app"),
    [("replicaset", "worker"), ("replicationcontroller", "legacy")],
    ids=["replicaset", "replicationcontroller"],
)
def test_a_matching_pod_is_adopted_and_a_relabelled_one_released(scenario, kind, app):
    """A bare pod that matches takes a replica's place. Once relabelled, it is replaced."""
    bare = scenario.pod("bare", labels={"app": app})
    workload = scenario.apply(f"{kind}.yaml", replicas=2)
    workload.wait_for_pods(total=2, ready=2)
    scenario.require(bare.name in [pod.name for pod in workload.pods()], "the pod's adoption")
    workload.expect(replicas=2, readyReplicas=2)

    bare.relabel(app="elsewhere")
    scenario.hold(3 * scenario.budget, until=lambda state: len(state.pods) == 3)
    workload.wait_for_pods(total=2, ready=2)
    workload.expect(replicas=2, fullyLabeledReplicas=2)
    assert bare.name not in [pod.name for pod in workload.pods()]


def test_a_new_statefulset_adopts_the_pods_of_an_orphaned_one(scenario):
    """Deleting a StatefulSet with the orphan policy and making it again restarts no pod."""
    web = scenario.apply("statefulset.yaml")
    web.wait_for_pods(ready=3)
    before = {pod.uid for pod in web.pods()}
    scenario.hold(scenario.budget + 1)  # until the garbage collector knows the pods
    web.delete("Orphan")
    web.wait_until_gone()
    # A sync that is still under way can write the old set's status onto the new one. That race is
    # in docs/known-bugs.md, and is not what this scenario is about.
    scenario.hold(scenario.budget)

    again = scenario.apply("statefulset.yaml")
    again.wait_for_pods(ready=3)
    again.expect(replicas=3, readyReplicas=3, currentReplicas=3)
    assert {pod.uid for pod in again.pods()} == before
