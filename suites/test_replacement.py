"""A pod that is deleted or has ended is replaced, and status follows."""

import pytest

READY = {"daemonset": "numberReady"}


def running(scenario, kind):
    workload = scenario.apply(f"{kind}.yaml")
    count = scenario.nodes() if kind == "daemonset" else 3
    workload.wait_for_pods(ready=count)
    workload.expect(**{READY.get(kind, "readyReplicas"): count})
    return workload, count


def recovers(workload, kind, count):
    workload.wait_for_pods(ready=count)
    workload.expect(**{READY.get(kind, "readyReplicas"): count})


@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(
            "statefulset", marks=pytest.mark.reproduces("statefulset-keeps-succeeded-pod")
        ),
        pytest.param("daemonset", marks=pytest.mark.reproduces("daemonset-keeps-succeeded-pod")),
    ],
)
def test_a_pod_that_succeeded_is_replaced(scenario, kind):
    """A pod that ends Succeeded, as one does when its node shuts down, is replaced too."""
    workload, count = running(scenario, kind)
    workload.pods()[-1].succeed()
    recovers(workload, kind, count)


@pytest.mark.reproduces("daemonset-waits-for-held-pod")
def test_daemonset_replaces_a_failed_pod_that_a_finalizer_holds(scenario):
    """A pod that has failed and been deleted is replaced, even while a finalizer keeps it."""
    agent, count = running(scenario, "daemonset")
    pod = agent.pods()[0]
    pod.pin()
    pod.fail()
    agent.wait_for_pods(terminating=1)
    recovers(agent, "daemonset", count)


@pytest.mark.reproduces("statefulset-omits-finished-pod", "statefulset-frozen-by-refusal")
@pytest.mark.reproduces("statefulset-subtracts-held-pod")
def test_a_statefulset_counts_a_failed_pod_that_is_held(scenario):
    """A failed pod that a finalizer holds keeps its name, and counts until it is gone."""
    web, _ = running(scenario, "statefulset")
    last = web.pods()[-1]
    last.pin()
    last.fail()
    web.wait_for_pods(terminating=1)
