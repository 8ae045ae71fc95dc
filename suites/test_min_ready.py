"""A pod counts as available once it has been Ready for minReadySeconds: no later, no earlier.

Any write to a pod wakes its controller and repairs a missed timer, so these scenarios stay quiet
after their trigger.
"""

import pytest

pytestmark = pytest.mark.core

N = 10  # above twice the lag budget, so that a timer that is one round late shows

statefulset_min_ready = pytest.mark.needs_feature("StatefulSetMinReadySeconds")


def stagger(scenario, first, second):
    """Make two pods Ready 3 s apart, so that the second turns Ready behind the first's timer."""
    began = scenario.now()
    first.ready()
    scenario.hold(3)
    second.ready()
    scenario.require(scenario.now() - began < N - 3, "a second pod Ready behind the first's timer")


def restart(scenario, pod):
    """Make a pod Ready, take it down with a crash, and make it Ready again within N."""
    began = scenario.now()
    pod.ready()
    scenario.hold(1)
    pod.unready()
    down = scenario.now()
    pod.crash()
    scenario.hold(down + 4 - scenario.now())
    pod.ready()
    scenario.require(scenario.now() - began < N, "a pod Ready again behind its first timer")


@pytest.mark.reproduces("replicaset-availability-timer")
@pytest.mark.takes(seconds=40)
def test_deployment_rolls_on_after_a_new_pod_restarts(scenario):
    """A new pod that restarts and then becomes available lets the rollout remove an old pod."""
    strategy = {"rollingUpdate": {"maxSurge": 2, "maxUnavailable": 0}}
    api = scenario.apply("deployment.yaml", replicas=2, strategy=strategy)
    api.wait_for_pods(ready=2)
    api.update(ready=False, minReadySeconds=N)
    api.wait_for_pods(running=4, updated=2)

    restart(scenario, api.pods(updated=True)[0])
    api.wait_for_pods(old=1)


@pytest.mark.reproduces("replicaset-availability-timer")
@pytest.mark.takes(seconds=30)
def test_replicaset_counts_a_pod_that_restarted(scenario):
    """A pod that restarts is available minReadySeconds after it is Ready again."""
    worker = scenario.apply("replicaset.yaml", replicas=2, minReadySeconds=N, ready=False)
    worker.wait_for_pods(running=2)
    restart(scenario, worker.pods()[0])
    worker.wait_for_pods(available=1)
    worker.expect(availableReplicas=1)


@pytest.mark.reproduces("replicaset-availability-timer")
@pytest.mark.parametrize("kind", ["replicaset", "deployment"])
@pytest.mark.takes(seconds=30)
def test_pods_that_turn_ready_apart_are_both_counted(scenario, kind):
    """Two pods turn Ready 3 s apart and a third never does: two become available."""
    workload = scenario.apply(f"{kind}.yaml", replicas=3, minReadySeconds=N, ready=False)
    workload.wait_for_pods(running=3)
    stagger(scenario, *workload.pods()[:2])
    workload.wait_for_pods(available=2)
    workload.expect(availableReplicas=2)


@pytest.mark.reproduces("replicaset-availability-timer")
@pytest.mark.takes(seconds=20)
def test_replicaset_counts_its_only_pod_on_time(scenario):
    """A lone pod that is Ready a second time is available on time, and not a round late."""
    worker = scenario.apply("replicaset.yaml", replicas=1, minReadySeconds=N, ready=False)
    worker.wait_for_pods(running=1)
    (pod,) = worker.pods()
    pod.ready()
    began = scenario.now()  # a kubelet takes a second or so over each of these
    pod.unready()
    scenario.hold(began + 3 - scenario.now())
    pod.ready()
    scenario.require(scenario.now() - began < N - 4, "a pod Ready again behind its first timer")
    worker.wait_for_pods(available=1)
    worker.expect(availableReplicas=1)


@statefulset_min_ready
@pytest.mark.reproduces("statefulset-availability-late")
@pytest.mark.takes(seconds=25)
def test_statefulset_counts_a_slow_starter_on_time(scenario):
    """A pod that turns Ready 3 s after its creation is available minReadySeconds after that."""
    began = scenario.now()
    web = scenario.apply("statefulset.yaml", replicas=1, minReadySeconds=N, ready=False)
    web.wait_for_pods(running=1)
    scenario.hold(began + 3 - scenario.now())
    web.pods()[0].ready()
    scenario.require(scenario.now() - began < N - 3, "a pod Ready behind the set's first timer")
    web.wait_for_pods(available=1)
    web.expect(availableReplicas=1)


@pytest.mark.reproduces("daemonset-availability-late")
@pytest.mark.takes(seconds=25)
def test_daemonset_counts_pods_that_turn_ready_apart_on_time(scenario):
    """Two pods turn Ready 3 s apart, and each is available minReadySeconds later."""
    nodes = scenario.nodes(at_least=2)
    agent = scenario.apply("daemonset.yaml", minReadySeconds=N, ready=False)
    agent.wait_for_pods(running=nodes)
    stagger(scenario, *agent.pods()[:2])
    agent.wait_for_pods(available=2)
    agent.expect(numberAvailable=2)


@pytest.mark.takes(seconds=10)
@pytest.mark.parametrize(
    ("kind", "field"),
    [
        ("replicaset", "availableReplicas"),
        ("deployment", "availableReplicas"),
        pytest.param("statefulset", "availableReplicas", marks=statefulset_min_ready),
        ("daemonset", "numberAvailable"),
    ],
    ids=["replicaset", "deployment", "statefulset", "daemonset"],
)
def test_no_pod_is_available_early(scenario, kind, field):
    """A controller that is woken again and again still waits for minReadySeconds."""
    size = {} if kind == "daemonset" else {"replicas": 1}
    workload = scenario.apply(f"{kind}.yaml", minReadySeconds=7, ready=False, **size)
    workload.wait_for_pods(running=size.get("replicas") or scenario.nodes())
    pod = workload.pods()[0]
    pod.ready()

    for _ in range(16):
        scenario.hold(0.5)
        pod.touch()
    workload.wait_for_pods(available=1)
    workload.expect(**{field: 1})
