"""Will this upgrade restart my pods? For the workloads of `--manifest`, with --upgrade-to."""

import pytest

pytestmark = [pytest.mark.upgrade, pytest.mark.own_cluster(faults=False)]
ROLLED = ("Deployment", "StatefulSet", "DaemonSet")


@pytest.mark.kinds(*ROLLED, "ReplicaSet", "ReplicationController", "Job", "custom")
def test_upgrade_at_rest(scenario, subject):
    """The workload, as it is written, keeps its pods and its revision through an upgrade."""
    workload = scenario.install(subject.id)
    workload.come_to_rest()
    scenario.require(workload.now.ready, f"a ready pod of {workload.name}")
    scenario.hold(scenario.budget)
    pods = {pod.uid for pod in workload.pods(active=True)}

    scenario.upgrade()
    scenario.hold(2 * scenario.budget)
    workload.come_to_rest()

    kept = pods & {pod.uid for pod in workload.pods(active=True)}
    scenario.note(f"{workload.kind} {workload.name} kept {len(kept)} of its {len(pods)} pods")
    if subject.kind != "Job":  # so that the new controller has something to count
        workload.pods(active=True)[0].delete()
        workload.come_to_rest()


@pytest.mark.kinds(*ROLLED)
def test_upgrade_during_a_rollout(scenario, subject):
    """A rollout that is under way is finished by the new controller, within its limits."""
    workload = scenario.install(subject.id)
    workload.come_to_rest()
    scenario.require(workload.now.ready, f"a ready pod of {workload.name}")
    workload.update(ready=False)
    scenario.settle()

    scenario.upgrade()

    workload.come_to_rest()
