"""A ResourceQuota counts the pods in its namespace, and what they ask for."""

import pytest


def test_a_pod_is_charged_for_its_largest_moment(scenario):
    """An init container that asks for more than the others together sets what a pod costs."""
    cap = scenario.quota({"requests.cpu": "1", "requests.memory": "1Gi", "count/pods": 9})
    (worker,) = scenario.render("replicaset.yaml", replicas=2)
    spec = worker["spec"]["template"]["spec"]
    resources = {"requests": {"cpu": "50m", "memory": "4Mi"}}
    init = {"name": "init", "command": ["sh", "-c", ":"], "resources": resources}
    spec["initContainers"] = [spec["containers"][0] | init]
    worker = scenario.apply(worker)
    worker.wait_for_pods(ready=2)
    cap.expect(**{"used.requests.cpu": 100, "used.requests.memory": 16 << 20, "used.count/pods": 2})

    worker.scale(1)
    worker.wait_for_pods(total=1)
    cap.expect(**{"used.requests.cpu": 50, "used.requests.memory": 8 << 20})


@pytest.mark.reproduces("quota-misses-change-of-scope")
def test_a_charge_moves_with_its_pods_scope(scenario):
    """A pod that is given a deadline leaves the quota NotTerminating, and joins Terminating."""
    pod = scenario.pod("bare", labels={"app": "bare"})
    lasting, ending = (
        scenario.apply("quota.yaml", name=scope.lower(), scopes=[scope], hard={"pods": "5"})
        for scope in ("NotTerminating", "Terminating")
    )
    scenario.wait_until(lambda state: state[lasting].status["used.pods"], "the quotas' first count")
    scenario.hold(2)  # a count that is still under way would see the change by chance
    pod.limit(600)
    lasting.expect(**{"used.pods": 0})
    ending.expect(**{"used.pods": 1})


def test_a_pod_is_charged_for_devices_and_huge_pages(scenario):
    """The pod is never scheduled, since no node has either. It is charged all the same."""
    worker = scenario.apply("replicaset.yaml", replicas=1)
    worker.wait_for_pods(ready=1)
    rare = {"example.com/device": "2", "hugepages-2Mi": "4Mi"}
    (container,) = worker.read()["spec"]["template"]["spec"]["containers"]
    container["resources"]["limits"] = rare
    bare = {"labels": None, "ownerReferences": None}
    worker.child("Pod").copy("rare", {"metadata": bare, "spec": {"containers": [container]}})
    scenario.hold(scenario.budget + 1)  # a known race explains a count that misses a new pod
    cap = scenario.quota({f"requests.{name}": "1Gi" for name in rare})
    cap.expect(**{"used.requests.example.com/device": 2, "used.requests.hugepages-2Mi": 4 << 20})
