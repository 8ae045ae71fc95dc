"""A name that passes from one object to another misleads no status."""

import pytest


@pytest.mark.alone
@pytest.mark.reproduces("status-written-to-namesake")
def test_a_new_replicaset_does_not_get_its_namesakes_status(scenario, cluster):
    """A ReplicaSet that is made again while its controller is busy has a status of its own."""
    if cluster.provider == "existing":
        pytest.skip("a burst of 40 pods would hold up a controller that others share")
    nowhere = {"spec": {"schedulerName": "nobody"}}
    old = scenario.apply("replicaset.yaml", replicas=0, template=nowhere)
    old.expect(observedGeneration=1)
    # One sync, which the controller's rate limit of 20 a second draws out: for half a second if
    # its burst of 30 is unspent, and else for two, which is still inside the lag budget.
    old.scale(40)
    scenario.wait_until(lambda state: state[old].pods, "the sync to begin")
    old.delete()
    new = scenario.apply("replicaset.yaml", replicas=0)
    scenario.hold(10, until=lambda state: state[new].status["observedGeneration"] == 1)
    scenario.wait_until(lambda state: not state.pods, "the old pods to go")


@pytest.mark.takes(seconds=10)
@pytest.mark.reproduces("quota-charges-failed-creates")
def test_a_create_that_fails_is_not_charged_to_the_quota(scenario):
    """While a released pod has the name that a StatefulSet needs, a quota counts one pod."""
    web = scenario.apply("statefulset.yaml", replicas=1)
    web.wait_for_pods(ready=1)
    cap = scenario.quota(pods=3)
    cap.expect(**{"used.pods": 1})
    scenario.hold(scenario.budget + 1)  # around a pod's creation, a second charge is no finding
    web.pods()[0].relabel(app="elsewhere")
    scenario.hold(scenario.budget)


@pytest.mark.reproduces("statefulset-name-too-long")
def test_a_statefulset_with_a_long_name_is_acknowledged(scenario):
    """Its name is too long for its pods' labels. It gets no pod, and its status says so."""
    web = scenario.apply("statefulset.yaml", name="w" * 57, replicas=1)
    web.expect(observedGeneration=1)


@pytest.mark.reproduces("deployment-name-too-long")
def test_a_deployment_with_a_long_name_is_acknowledged(scenario):
    """Its name leaves no room for a ReplicaSet's hash."""
    manifest = scenario.render("deployment.yaml", replicas=1)
    manifest[0]["metadata"]["name"] = "a" * 250
    scenario.apply(manifest).expect(observedGeneration=1)


@pytest.mark.takes(seconds=20)
@pytest.mark.reproduces("orphan-deletion-takes-new-dependents")
def test_pods_survive_a_quick_series_of_orphan_deletions(scenario):
    """A StatefulSet is orphaned and made again, milliseconds apart, and its two pods run on."""
    spec = {"replicas": 2, "podManagementPolicy": "Parallel"}
    web = scenario.apply("statefulset.yaml", **spec)
    web.wait_for_pods(ready=2)
    pods = {pod.uid for pod in web.pods()}
    for attempt in range(25):  # it is a race
        web.delete("Orphan")
        scenario.wait_until(lambda state, old=web: not state[old].exists, "the set to go")
        if scenario.hold(0.1, until=lambda state: pods - {p.uid for p in state.pods if p.active}):
            break
        web = scenario.apply("statefulset.yaml", **spec)
        scenario.hold(attempt % 5 * 0.004, until=lambda state, new=web: state[new].pods)
