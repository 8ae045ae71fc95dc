"""A Service's Endpoints and EndpointSlices list the pods that it selects, as they are."""

import pytest


@pytest.mark.takes(seconds=10)
@pytest.mark.parametrize("publish", [False, True], ids=["ready", "all"])
def test_endpoints_follow_their_pods(scenario, publish):
    """A pod is listed once it has an address, as ready while it is, and as terminating at last."""
    scenario.apply("service.yaml", publishNotReadyAddresses=publish)
    api = scenario.apply("deployment.yaml", replicas=2, ready=False, stop_seconds=4)
    api.wait_for_pods(running=2)
    first, second = api.pods()
    for step in (first.ready, second.ready, first.delete, second.unready):
        scenario.hold(1.2)  # a quicker change is another scenario's
        step()
        scenario.settle()
    first.wait_until_gone()


@pytest.mark.takes(seconds=20)
@pytest.mark.reproduces("endpoints-miss-a-quick-change")
def test_endpoints_follow_a_pod_that_flickers(scenario):
    """After a pod was not Ready for a moment, it is listed as ready again."""
    scenario.apply("service.yaml")
    pod = scenario.pod("bare", labels={"app": "api"})
    end = scenario.now() + 15  # it is a race, and this is time for some 25 tries
    while scenario.now() < end:
        pod.flicker()
        scenario.settle()
