"""A Service's Endpoints and EndpointSlices list the pods that it selects, as they are."""

import pytest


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
