"""A controller whose pods or ReplicaSets come to nothing does not make them without end."""

import pytest


@pytest.mark.takes(seconds=15, pods=20)
@pytest.mark.reproduces("rejected-pods-have-no-back-off")
@pytest.mark.parametrize("kind", ["deployment", "statefulset"])
def test_pods_that_their_kubelet_rejects_are_replaced_ever_more_slowly(scenario, kind):
    """The only node fails each pod at admission, as it does for a sysctl that it does not allow."""
    pool = scenario.node_pool()
    (node,) = pool.add()
    node.reject_pods()
    workload = scenario.apply(f"{kind}.yaml", replicas=1, template=pool.template())
    seen = set()

    def a_dozen_pods(state):
        seen.update(pod.uid for pod in state.pods)
        return len(seen) > 12

    scenario.hold(20, until=a_dozen_pods)
    node.admit_pods()
    workload.wait_for_pods(ready=1)


@pytest.mark.long  # it uses up the rate limit that all Deployments share
@pytest.mark.takes(seconds=15)
@pytest.mark.reproduces("deployment-fights-webhook")
def test_a_replica_set_that_admission_changes_is_not_made_again_and_again(scenario):
    """A webhook adds a label to the template of each new ReplicaSet."""
    with scenario.replica_sets_mutated(injected="true"):
        api = scenario.apply("deployment.yaml", replicas=1)
        api.child("ReplicaSet", 11)
    api.wait_for_pods(total=1, ready=1)
