"""The scenarios for the custom resources of `--manifest` under `--operator`.

Nobody knows how many pods a replica has, so these wait for more or fewer, and leave the numbers to
the rules. The last four need to know nothing of what a status means.
"""

import pytest

from podtruth.scenario import convergence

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
    scenario.wait_until(rests, what, seconds=scenario.operator_start + 30, about=resource)
    scenario.settle()
    return resource.now.ready


def installed(scenario, subject, **spec):
    """An operator may make its pods in rounds. A later round must not pass for a scale-up."""
    resource, seen = scenario.apply(subject.workload, **spec), None
    if not resource:
        pytest.skip(f"{subject.id} belongs to no namespace, so it has no pods to judge")
    while seen != (seen := at_rest(scenario, resource, 1)):
        scenario.hold(scenario.budget, until=lambda state, n=seen: len(state[resource].pods) > n)
    return resource, seen


def must_scale(resource):
    if not resource.size:
        pytest.skip(f"{resource.name} has no scale or spec.replicas; give `replicas` in --kinds")


def test_scale_up(scenario, subject, operator):
    """Status follows the pods as two more replicas are asked for."""
    resource, ready = installed(scenario, subject)
    must_scale(resource)
    resource.scale(resource.size + 2)
    at_rest(scenario, resource, ready + 2)


def test_quota_cap(scenario, subject, operator):
    """While a quota refuses some of its pods, status counts those that it lets through."""
    resource, ready = installed(scenario, subject)
    must_scale(resource)
    scenario.injected("a quota on pods")
    scenario.quota(pods=len(resource.now.pods) + 1)
    resource.scale(resource.size + 3)
    at_rest(scenario, resource, ready + 1)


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


@pytest.mark.parametrize("policy", ["Foreground", "Background", "Orphan"])
def test_cascading_delete(scenario, subject, operator, policy):
    """Deleting the resource keeps the promise of the propagation policy."""
    resource, _ = installed(scenario, subject)
    scenario.hold(scenario.budget + 1)  # until the garbage collector knows the pods
    *_, last = scenario.states()
    pods = {pod.uid for pod in last.owned_by(resource) if pod.active}
    if not pods:
        pytest.skip(f"{resource.name} owns none of its pods, so no policy applies to them")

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


def test_restart_changes_nothing(scenario, subject, operator):
    """An operator that is restarted at rest leaves the pods and the status as they are."""
    resource, _ = installed(scenario, subject)
    convergence.restart_at_rest(scenario, operator, resource)


def created_and_removed(scenario, subject, **spec):
    """The pods that a resource gets if it is made with this spec."""
    resource, _ = installed(scenario, subject, **spec)
    pods = convergence.pods_of(resource)
    resource.delete()
    resource.wait_until_gone()
    scenario.wait_until(lambda state: not state.pods, f"the pods of {resource.name} to go")
    return pods


@pytest.mark.takes(seconds=70)
@pytest.mark.parametrize("way", ["up", "down"])
def test_scaled_as_if_created(scenario, subject, operator, way):
    """A resource that is scaled to a size ends with the pods of one that is created with it."""
    spec, size = subject.workload.get("spec") or {}, scenario.size_in(subject.workload)
    large = {"replicas": size + 2} if size else convergence.other_sizes(spec, 2)
    small = {"replicas": size} if size else {field: spec[field] for field in large}
    before, after = (small, large) if way == "up" else (large, small)
    wanted = created_and_removed(scenario, subject, **after)
    resource, _ = installed(scenario, subject, **before)
    with convergence.ending_with(scenario, operator, resource, wanted):
        (resource.scale if size else resource.patch)(**after)


@pytest.mark.takes(seconds=70)
def test_rollout(scenario, subject, operator):
    """A resource whose image is changed ends with the pods of one that is created with it."""
    change = convergence.other_images(scenario, subject.workload.get("spec") or {})
    wanted = created_and_removed(scenario, subject, **change)
    resource, _ = installed(scenario, subject)
    with convergence.ending_with(scenario, operator, resource, wanted):
        resource.patch(**change)
