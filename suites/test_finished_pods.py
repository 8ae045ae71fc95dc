"""What a pod that has finished still costs."""

import pytest


@pytest.mark.reproduces("quota-counts-finished-pods")
def test_a_finished_pod_frees_its_place(scenario):
    """A pod that has finished leaves a quota's `pods`, and stays in its `count/pods`."""
    pod = scenario.pod("bare", labels={"app": "bare"})
    cap = scenario.quota({"pods": 5, "count/pods": 5})
    scenario.hold(1.5)  # a pod that ends during the first count is another bug's
    pod.succeed()
    cap.expect(**{"used.pods": 0, "used.count/pods": 1})
    scenario.hold(scenario.budget + 1)
