"""A Deployment's `Progressing` says whether a rollout is complete, under way or out of time."""

import pytest

DEADLINE = 4


@pytest.mark.takes(seconds=20)
def test_a_rollout_that_is_stuck_runs_out_of_time_and_recovers(scenario):
    """Progressing turns false at the deadline, and true again once the new pod is Ready."""
    api = scenario.apply("deployment.yaml", replicas=1, progressDeadlineSeconds=DEADLINE)
    api.wait_for_pods(ready=1)
    api.expect(availableReplicas=1)
    api.update(ready=False)
    api.wait_for_pods(updated=1, running=2)
    scenario.hold(DEADLINE + 1)
    api.expect(Progressing=False)

    api.pods(updated=True)[0].ready()
    api.wait_for_pods(total=1)
    api.expect(Progressing=True)


@pytest.mark.reproduces("deployment-recreate-called-complete")
def test_a_recreate_rollout_is_not_complete_while_its_old_pods_stop(scenario):
    """Between the update and the new pods, the reason is no longer NewReplicaSetAvailable."""
    stop = 2 * round(scenario.budget)
    strategy = {"type": "Recreate", "rollingUpdate": None}
    api = scenario.apply("deployment.yaml", replicas=1, strategy=strategy, stop_seconds=stop)
    api.wait_for_pods(ready=1)
    api.expect(availableReplicas=1)
    api.update()
    api.wait_for_pods(updated=1, ready=1)


@pytest.mark.reproduces("deployment-rollback-called-complete")
def test_a_rollback_that_gets_no_pod_is_not_complete(scenario):
    """While a quota refuses its first pod, a rollback is under way."""
    api = scenario.apply("deployment.yaml", replicas=1)
    api.wait_for_pods(ready=1)
    api.update()
    api.wait_for_pods(total=1, updated=1, ready=1)
    api.expect(replicas=1, availableReplicas=1)
    scenario.quota(pods=1)
    api.roll_back()
    scenario.wait_for_refusal()
    api.expect(ReplicaFailure=True)


@pytest.mark.takes(seconds=10)
@pytest.mark.reproduces("deployment-scaling-has-no-deadline")
def test_a_scale_up_that_never_turns_ready_runs_out_of_time(scenario):
    """A Deployment of none is scaled to one, whose pod is not Ready by the deadline."""
    api = scenario.apply(
        "deployment.yaml", replicas=0, ready=False, progressDeadlineSeconds=DEADLINE
    )
    api.expect(Progressing=True, observedGeneration=1)
    scenario.hold(1)
    api.scale(1)
    api.wait_for_pods(running=1)
