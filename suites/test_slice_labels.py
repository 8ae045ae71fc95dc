"""An EndpointSlice belongs to the Service that its label names, and the label can change."""

import pytest


@pytest.mark.takes(seconds=17)
@pytest.mark.reproduces("endpoints-frozen-by-relabelled-slice")
def test_a_service_whose_slice_is_relabelled_gets_another(scenario):
    """Its only slice is given another Service's name, and its controller makes a new one."""
    front = scenario.apply("service.yaml")
    scenario.pod("bare", labels={"app": "api"}, ready=True)
    scenario.hold(1.5)  # so that no sync is under way
    labels = {"kubernetes.io/service-name": "other"}
    front.child("EndpointSlice").edit({"metadata": {"labels": labels}})
