"""A StatefulSet's claims are kept or deleted as its retention policy says."""

import pytest

pytestmark = pytest.mark.needs_feature("StatefulSetAutoDeletePVC")

ROOM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}


def with_claims(scenario, replicas, policy):
    return scenario.apply(
        "statefulset.yaml",
        replicas=replicas,
        volumeClaimTemplates=[{"metadata": {"name": "data"}, "spec": ROOM}],
        persistentVolumeClaimRetentionPolicy={"whenDeleted": policy, "whenScaled": policy},
    )


@pytest.mark.parametrize("policy", ["Delete", "Retain"])
def test_claims_follow_their_policy(scenario, policy):
    """Its claims go with a scale-down and with the set, or else stay."""
    scenario.claim("data-web-0")
    web = with_claims(scenario, 2, policy)
    web.wait_for_pods(ready=2)
    scenario.hold(scenario.budget + 1)
    web.scale(1)
    web.wait_for_pods(total=1)
    scenario.hold(scenario.budget + 0.5)
    web.delete()
    web.wait_until_gone()


@pytest.mark.reproduces("statefulset-takes-controlled-claim")
def test_a_claim_that_another_object_controls_is_left_alone(scenario):
    """A set that deletes its claims does not become a second owner of such a claim."""
    holder = scenario.apply("replicaset.yaml", replicas=0)
    scenario.claim("data-web-0", controller=holder)
    with_claims(scenario, 1, "Delete").wait_for_pods(ready=1)
    scenario.hold(1)


@pytest.mark.takes(seconds=15)
@pytest.mark.reproduces("statefulset-stuck-on-new-claim")
def test_a_set_that_is_made_again_with_a_claim_updates_its_pods(scenario):
    """The only way to add a claim template: orphan the pods, and make the set again."""
    scenario.claim("data-web-0")
    web = scenario.apply("statefulset.yaml", replicas=1)
    web.wait_for_pods(ready=1)
    scenario.hold(scenario.budget + 1)  # until the garbage collector knows the pod
    web.delete("Orphan")
    web.wait_until_gone()
    scenario.hold(1)

    again = with_claims(scenario, 1, "Retain")
    again.wait_for_pods(ready=1)
    again.update()
    again.wait_for_pods(updated=1)
