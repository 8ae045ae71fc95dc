"""A Deployment that is scaled or paused during a rollout resizes the right ReplicaSets."""

import pytest


def rolling(surge, unavailable):
    return {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}


@pytest.mark.reproduces("deployment-old-set-outgrows-replicas")
def test_more_surge_adds_no_old_pods_to_a_paused_rollout(scenario):
    """The room that a higher maxSurge gives is for pods of the new template."""
    api = scenario.apply("deployment.yaml", replicas=4, strategy=rolling(1, 0))
    api.wait_for_pods(ready=4)
    api.update(ready=False)
    api.wait_for_pods(running=5)
    api.patch(paused=True)
    api.patch(strategy=rolling("75%", 0))
    api.wait_for_pods(running=7)


@pytest.mark.takes(seconds=10)
@pytest.mark.reproduces("deployment-scale-down-keeps-broken-pod")
def test_a_scale_down_removes_the_broken_pod_of_a_paused_rollout(scenario):
    """Of four Ready pods and one that never will be, it is the last that should go."""
    api = scenario.apply("deployment.yaml", replicas=5, strategy=rolling(0, 1))
    api.wait_for_pods(ready=5)
    api.update(ready=False)
    api.wait_for_pods(total=5, running=5, updated=1)
    api.patch(paused=True)
    scenario.hold(scenario.budget + 1)  # until no cache can be in doubt about the pods
    api.scale(4)
    api.wait_for_pods(total=4)


@pytest.mark.reproduces("deployment-scales-old-template-first")
@pytest.mark.takes(pods=4)
def test_a_new_template_and_more_replicas_bring_no_old_pods(scenario):
    """Both are changed in one write, so nobody ever asked for a second pod of the old template."""
    api = scenario.apply("deployment.yaml", replicas=1)
    api.wait_for_pods(ready=1)
    api.update(replicas=2)
    api.wait_for_pods(total=2, updated=2, ready=2)


@pytest.mark.takes(seconds=15)
@pytest.mark.reproduces("deployment-stuck-on-stale-size")
def test_a_stale_note_of_its_size_does_not_hold_a_rollout_up(scenario):
    """The ReplicaSet has the right size, and its annotation has another, as a race leaves it."""
    api = scenario.apply("deployment.yaml", replicas=2)
    api.wait_for_pods(ready=2)
    api.expect(availableReplicas=2)
    note = {"deployment.kubernetes.io/desired-replicas": "3"}
    api.child("ReplicaSet").edit({"metadata": {"annotations": note}})
    scenario.hold(1)  # until its controller's cache has that
    api.update()
