"""A StatefulSet or a DaemonSet puts right what somebody else has changed."""

import pytest

ROOM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}


@pytest.mark.reproduces("statefulset-never-remakes-claim")
@pytest.mark.takes(seconds=20)
def test_the_claim_of_a_pending_pod_is_made_again(scenario):
    """No node suits the pod, and its claim is deleted."""
    web = scenario.apply(
        "statefulset.yaml",
        replicas=1,
        template=scenario.node_pool().template(),
        volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": ROOM}],
    )
    web.wait_for_pods(total=1)
    scenario.hold(1)
    web.child("PersistentVolumeClaim").delete()
    scenario.hold(2)
    web.pods()[0].touch()  # no release follows claims


@pytest.mark.reproduces("statefulset-ignores-changed-child")
@pytest.mark.takes(seconds=20)
def test_the_revision_of_a_statefulset_is_made_again(scenario):
    """The ControllerRevision of its template is deleted."""
    web = scenario.apply("statefulset.yaml", replicas=1)
    web.wait_for_pods(ready=1)
    scenario.hold(2)  # a sync that is still under way would see it by chance
    web.child("ControllerRevision").delete()
    scenario.hold(1)


@pytest.mark.reproduces("daemonset-ignores-removed-taint")
@pytest.mark.takes(seconds=15)
def test_a_pod_is_no_longer_misscheduled_once_the_taint_is_gone(scenario):
    """The controller has counted the pod on a tainted node, and then the taint is removed."""
    pool = scenario.node_pool()
    node, _ = pool.add(2)
    agent = scenario.apply("daemonset.yaml", template=pool.template())
    agent.wait_for_pods(ready=2)
    node.taint("maintenance")
    scenario.hold(0.5)
    agent.pods()[0].touch()  # some releases miss the taint itself
    agent.expect(numberMisscheduled=1)
    scenario.hold(2)
    node.untaint("maintenance")
    agent.expect(numberMisscheduled=0)
