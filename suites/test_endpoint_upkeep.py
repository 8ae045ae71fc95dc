"""A Service's Endpoints and EndpointSlices are put right, and go when their reason does."""

import pytest

LABELS = {"app": "api"}


def served(scenario, *, ready=True):
    front = scenario.apply("service.yaml")
    pod = scenario.pod("bare", labels=LABELS, ready=ready)
    scenario.hold(1.5)  # so that no sync is under way
    return front, pod


@pytest.mark.reproduces("endpoints-slice-not-restored")
@pytest.mark.parametrize("kind", ["EndpointSlice", "Endpoints"])
def test_deleted_endpoints_are_made_again(scenario, kind):
    """A Service with a selector always has Endpoints and an EndpointSlice."""
    front, _ = served(scenario)
    front.child(kind).delete()


@pytest.mark.reproduces("endpoints-keep-an-edit")
def test_edited_endpoints_are_put_right(scenario):
    """Endpoints list the Service's pods, whatever somebody else writes into them."""
    front, _ = served(scenario)
    subset = {"notReadyAddresses": [{"ip": "192.0.2.1"}], "ports": [{"port": 80}]}
    front.child("Endpoints").edit({"subsets": [subset]})


@pytest.mark.reproduces("endpoints-keep-wrong-node")
def test_an_endpoints_edited_node_is_put_right(scenario):
    """A slice gives each pod's own node, whatever somebody else writes into it."""
    front, _ = served(scenario)
    edit = {"op": "add", "path": "/endpoints/0/nodeName", "value": "elsewhere"}
    front.child("EndpointSlice").edit([edit])


@pytest.mark.reproduces("endpoints-outlive-selector")
def test_a_service_without_a_selector_lists_no_pod(scenario):
    """Once a Service has lost its selector, no slice sends traffic to its former pod."""
    front, pod = served(scenario)
    front.patch(selector=None)
    scenario.hold(1)
    pod.delete()
    pod.wait_until_gone()


@pytest.mark.reproduces("endpoints-frozen-by-held-slice")
def test_a_held_slice_does_not_stop_the_next_service(scenario):
    """A Service that is made again follows its pods, while a finalizer holds the former's slice."""
    front, pod = served(scenario)
    front.child("EndpointSlice").pin()
    front.delete()
    front.wait_until_gone()
    scenario.hold(1.5)
    scenario.apply("service.yaml")
    scenario.hold(1.5)
    pod.delete()
    pod.wait_until_gone()
    scenario.pod("next", labels=LABELS)


@pytest.mark.reproduces("endpoints-list-finished-pod")
def test_a_finished_pod_is_not_listed(scenario):
    """A pod that fails leaves the Endpoints and the slices."""
    _, pod = served(scenario)
    pod.fail()


@pytest.mark.reproduces("endpoints-list-finished-pod", "endpoints-miss-end-of-unready-pod")
def test_a_pod_that_finishes_unready_is_not_listed(scenario):
    """A pod that fails before it is Ready leaves the Endpoints and the slices."""
    _, pod = served(scenario, ready=False)
    pod.fail()


@pytest.mark.long
@pytest.mark.takes(seconds=75, pods=1005)
@pytest.mark.reproduces("endpoints-frozen-when-cut-off")
def test_endpoints_recover_from_being_cut_off(scenario):
    """Endpoints follow their pods again, once a Service is back below 1,000 of them."""
    api = scenario.apply("deployment.yaml", replicas=1005)
    api.wait_for_pods(ready=1005)
    front = scenario.apply("service.yaml")
    front.child("Endpoints")
    scenario.hold(3)
    # The first sync takes the time of the last change off the Endpoints. The second changes
    # nothing.
    for affinity in ("ClientIP", "None"):
        front.patch(sessionAffinity=affinity, sessionAffinityConfig=None)
        scenario.hold(3)
    api.scale(995)
    api.wait_for_pods(total=995)


@pytest.mark.min_kubernetes("1.29.0", "a sidecar")
@pytest.mark.reproduces("endpoints-omit-sidecar-port", "slices-omit-sidecar-port")
def test_a_named_port_may_be_a_sidecars(scenario):
    """One of a Service's two ports leads to an init container that keeps running."""
    (api,) = scenario.render("deployment.yaml", replicas=1)
    spec = api["spec"]["template"]["spec"]
    sidecar = {"name": "proxy", "ports": [{"name": "proxy", "containerPort": 8443}]}
    spec["initContainers"] = [spec["containers"][0] | sidecar | {"restartPolicy": "Always"}]
    scenario.apply(api).wait_for_pods(ready=1)
    ports = [{"name": "plain", "port": 80}, {"name": "proxy", "port": 443, "targetPort": "proxy"}]
    scenario.apply("service.yaml", ports=ports)
