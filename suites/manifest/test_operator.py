"""The core scenarios, for the custom resources of `--manifest` under `--operator`.

Nobody knows how many pods a replica has, so these wait for more or fewer, and leave the numbers to
the rules.
"""

import pytest

pytestmark = pytest.mark.kinds("custom")


@pytest.fixture
def operator(scenario, subject):
    scenario.apply_all(subject.beside)
    return scenario.operate()


def at_rest(scenario, resource, at_least):
    """Wait until so many of its pods are ready, no other is on its way, and status has had time."""

    def rests(state):
        pods = [pod for pod in state[resource].pods if pod.phase not in ("Succeeded", "Failed")]
        return at_least <= state[resource].ready == len(pods)

    what = f"{resource.name} to have {at_least} or more pods, all ready"
    scenario.wait_until(rests, what, about=resource)
    scenario.settle()
    return resource.now.ready


def installed(scenario, subject):
    resource = scenario.apply(subject.workload)
    return resource, at_rest(scenario, resource, 1)


def must_scale(resource):
    if not resource.size:
        pytest.skip(f"{resource.name} has no scale or spec.replicas; give `replicas` in --kinds")


def judged(scenario, resource):
    """Or else the scenario would pass on the status of its workloads alone."""
    scenario.settle()
    counts = set(resource.judged) - {"observedGeneration"}
    scenario.require(counts, f"a count in the status of {resource.name}; define one with --kinds")


def test_scale_up(scenario, subject, operator):
    """Status follows the pods as two more replicas are asked for."""
    resource, ready = installed(scenario, subject)
    must_scale(resource)
    resource.scale(resource.size + 2)
    at_rest(scenario, resource, ready + 2)
    judged(scenario, resource)


def test_quota_cap(scenario, subject, operator):
    """While a quota refuses some of its pods, status counts those that it lets through."""
    resource, ready = installed(scenario, subject)
    must_scale(resource)
    scenario.injected("a quota on pods")
    scenario.quota(pods=len(resource.now.pods) + 1)
    resource.scale(resource.size + 3)
    at_rest(scenario, resource, ready + 1)
    judged(scenario, resource)


def test_pod_restart(scenario, subject, operator):
    """Status follows a pod that stops being Ready, restarts, and is then deleted and replaced."""
    resource, ready = installed(scenario, subject)
    scenario.hold(1)  # a sync that is still under way would see the change by chance
    pod = resource.pods(active=True)[0]
    pod.unready()
    scenario.settle()
    if pod.uid in {one.uid for one in resource.pods(active=True)}:  # it may replace such a pod
        pod.ready()
        scenario.settle()
        pod.crash()
    at_rest(scenario, resource, ready)
    pod = resource.pods(active=True)[0]
    pod.delete()
    pod.wait_until_gone()
    at_rest(scenario, resource, ready)
    judged(scenario, resource)


def test_operator_restart(scenario, subject, operator):
    """An operator that is killed picks up what happened while it was away."""
    resource, ready = installed(scenario, subject)
    operator.restart()
    pod = resource.pods(active=True)[0]
    pod.delete()
    if resource.size:
        resource.scale(resource.size + 1)
    pod.wait_until_gone()
    at_rest(scenario, resource, ready + bool(resource.size))
    judged(scenario, resource)


@pytest.mark.parametrize("policy", ["Foreground", "Background", "Orphan"])
def test_cascading_delete(scenario, subject, operator, policy):
    """Deleting the resource keeps the promise of the propagation policy."""
    resource, _ = installed(scenario, subject)
    judged(scenario, resource)
    scenario.hold(scenario.budget + 1)  # until the garbage collector knows the pods
    pods = {pod.uid for pod in resource.pods(active=True)}

    resource.delete(policy)
    resource.wait_until_gone()
    if policy == "Orphan":
        gone = scenario.now()
        scenario.hold(scenario.budget)
        scenario.never(
            lambda state: pods - {pod.uid for pod in state.pods if not pod.deleting},
            "an orphaned pod was removed",
            since=gone,
            about=resource,
        )
