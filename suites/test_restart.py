"""A controller manager that restarts picks up where the last one left off."""

import pytest

pytestmark = pytest.mark.alone


def test_rollouts_go_on_after_a_restart(scenario):
    """A Deployment and a StatefulSet that are halfway through an update both finish it."""
    workloads = [
        scenario.apply(f"{kind}.yaml", replicas=2) for kind in ("deployment", "statefulset")
    ]
    for workload in workloads:
        workload.wait_for_pods(ready=2)
        workload.update(ready=False)
    for workload in workloads:
        workload.wait_for_pods(updated=1)

    scenario.restart_controllers()
    for workload in workloads:
        for updated in (1, 2):
            workload.wait_for_pods(updated=updated)
            for pod in workload.pods(updated=True):
                pod.ready()
        workload.wait_for_pods(total=2, ready=2, old=0)
        workload.expect(updatedReplicas=2, readyReplicas=2)


@pytest.mark.reproduces("job-deadline-lost", "job-counts-deleted-pods-as-ready")
def test_a_job_keeps_its_deadline_across_a_restart(scenario):
    """A Job fails at its activeDeadlineSeconds, though the process that started it is gone."""
    deadline = scenario.now() + 8
    batch = scenario.apply("job.yaml", parallelism=1, activeDeadlineSeconds=8)
    batch.wait_for_pods(ready=1)
    batch.expect(active=1)
    scenario.restart_controllers()
    scenario.require(scenario.now() < deadline - 1, "a restart before the deadline")
    scenario.hold(deadline + 1.5 - scenario.now())
    batch.expect(Failed=True)


@pytest.mark.long
@pytest.mark.reproduces("job-done-in-time-fails")
def test_a_job_that_is_done_in_time_completes(scenario):
    """Its pod succeeds before the deadline, and its controller hears of that only afterwards."""
    seconds = round(scenario.budget) + 6
    deadline = scenario.now() + seconds
    batch = scenario.apply("job.yaml", parallelism=1, completions=1, activeDeadlineSeconds=seconds)
    batch.wait_for_pods(ready=1)
    batch.expect(active=1)
    with scenario.controllers_paused():
        batch.pods()[0].succeed()
        scenario.require(scenario.now() < deadline - scenario.budget - 2, "a success in good time")
        scenario.hold(deadline + 0.5 - scenario.now())
