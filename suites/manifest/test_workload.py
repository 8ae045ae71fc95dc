"""The core scenarios, for the workloads of `--manifest`. conftest.py supplies each as `subject`."""

import pytest

N = 10  # minReadySeconds: above twice the lag budget
SCALABLE = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController")
SERVING = (*SCALABLE, "DaemonSet")
READY = {"DaemonSet": "numberReady"}
AVAILABLE = {"DaemonSet": "numberAvailable"}


def apply(scenario, subject, replicas, **options):
    """Sizes and timers are the scenario's, so that each run takes seconds."""
    size = {"replicas": replicas} if subject.kind in SCALABLE else {}
    timers = dict.fromkeys(("minReadySeconds", "progressDeadlineSeconds", "paused", "suspend"))
    return scenario.install(subject.id, **timers | size | options)


@pytest.mark.kinds(*SCALABLE)
def test_scale_up(scenario, subject):
    """Status follows the pods from one replica to three."""
    workload = apply(scenario, subject, 1)
    workload.wait_for_pods(ready=1)
    workload.expect(replicas=1, readyReplicas=1)
    workload.scale(3)
    workload.wait_for_pods(ready=3)
    workload.expect(replicas=3, readyReplicas=3)


@pytest.mark.kinds(*SERVING)
def test_quota_cap(scenario, subject):
    """While a quota refuses some of its pods, status counts the one that it lets through."""
    scenario.injected("a quota of 1 pod")
    scenario.quota(pods=1)
    workload = apply(scenario, subject, 3)
    if workload.size < 2:
        pytest.skip(f"needs 2 nodes that fit {workload.name}, and the cluster has {workload.size}")
    workload.wait_for_pods(ready=1)
    scenario.wait_for_refusal()
    workload.expect(**{READY.get(subject.kind, "readyReplicas"): 1})


@pytest.mark.kinds(*SERVING)
def test_restart_under_min_ready(scenario, subject):
    """A pod that restarts is available minReadySeconds after it is Ready again."""
    if not subject.workload["spec"].get("minReadySeconds"):
        scenario.injected(f"minReadySeconds: {N}", timed=True)
    workload = apply(scenario, subject, 2, minReadySeconds=N, ready=False)
    ordered = subject.kind == "StatefulSet" and (
        subject.workload["spec"].get("podManagementPolicy") != "Parallel"
    )
    workload.wait_for_pods(running=1 if ordered else max(1, workload.size))
    pod = workload.pods()[0]

    began = scenario.now()
    pod.ready()
    scenario.hold(1)
    pod.unready()
    down = scenario.now()
    pod.crash()
    scenario.hold(down + 4 - scenario.now())
    pod.ready()
    scenario.require(scenario.now() - began < N, "a pod Ready again behind its first timer")
    workload.wait_for_pods(available=1)
    workload.expect(**{AVAILABLE.get(subject.kind, "availableReplicas"): 1})


@pytest.mark.kinds("CronJob")
def test_scheduled_run(scenario, subject):
    """Its status follows a Job from its start to its success."""
    scenario.note("podtruth set the schedule to every minute, as a stand-in for its own")
    tick = scenario.install(
        subject.id, schedule="* * * * *", suspend=False, startingDeadlineSeconds=None
    )
    scenario.wait_until(
        lambda state: state[tick].pods, "a Job's pod, at the next minute", seconds=90
    )
    tick.patch(suspend=True)
    tick.tell(0, "succeed")
    scenario.hold(3 * scenario.budget, until=lambda state: not state[tick].status["active"])


@pytest.mark.kinds(*SERVING, "Job")
@pytest.mark.parametrize("policy", ["Foreground", "Background", "Orphan"])
def test_cascading_delete(scenario, subject, policy):
    """Deleting the workload keeps the promise of the propagation policy."""
    workload = apply(scenario, subject, 2, stop_seconds=2)
    if subject.kind == "Job":  # a real one may finish at any moment
        scenario.wait_until(lambda state: state[workload].pods, "a pod of the Job")
    else:
        workload.wait_for_pods(ready=max(1, workload.size))
    scenario.hold(scenario.budget + 1)  # until the garbage collector knows the pods
    pods = {pod.uid for pod in workload.pods()}

    workload.delete(policy)
    workload.wait_until_gone()
    if policy == "Orphan":
        gone = scenario.now()
        scenario.hold(scenario.budget)
        scenario.never(
            lambda state: pods - {pod.uid for pod in state.pods if not pod.deleting},
            "an orphaned pod was removed",
            since=gone,
        )
