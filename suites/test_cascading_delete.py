"""Deleting a workload keeps the promise of its propagation policy. Only scaling promises order."""

import pytest

pytestmark = pytest.mark.core

each_kind = pytest.mark.parametrize(
    "kind", ["statefulset", "daemonset", "deployment", "replicaset"]
)


def running(scenario, kind, stop_seconds=2):
    """A workload whose pods are slow to stop, old enough for the garbage collector to know."""
    workload = scenario.apply(f"{kind}.yaml", stop_seconds=stop_seconds)
    count = scenario.nodes() if kind == "daemonset" else 3
    workload.wait_for_pods(ready=count)
    scenario.hold(scenario.budget + 1)
    return workload, count


def note_overlap(scenario, workload, count):
    most = max(state[workload].terminating for state in scenario.states())
    scenario.note(f"{most} of {count} pods were terminating at once; deletion promises no order")


@each_kind
def test_foreground_deletion_keeps_the_owner_until_its_pods_are_gone(scenario, kind):
    """The owner stays, marked for deletion, for as long as any of its pods does."""
    # A DaemonSet's status stands still while it is being deleted: keep that well within the lag.
    workload, count = running(scenario, kind, stop_seconds=1)
    workload.delete("Foreground")
    workload.wait_until_gone()
    scenario.never(
        lambda state: state[workload].pods and not state[workload].exists,
        "pods without their owner",
    )
    if kind == "statefulset":
        note_overlap(scenario, workload, count)


@each_kind
def test_background_deletion_removes_the_pods_after_the_owner(scenario, kind):
    """The owner goes at once, and the garbage collector then deletes its pods."""
    workload, count = running(scenario, kind)
    workload.delete("Background")
    workload.wait_until_gone()
    scenario.sometime(
        lambda state: state[workload].pods and not state[workload].exists,
        "pods without their owner",
    )
    if kind == "statefulset":
        note_overlap(scenario, workload, count)


@each_kind
def test_orphan_deletion_leaves_the_pods_running(scenario, kind):
    """The owner goes, and its pods run on."""
    workload, count = running(scenario, kind)
    deleted = scenario.now()
    workload.delete("Orphan")
    workload.wait_until_gone()
    scenario.hold(scenario.budget)
    scenario.never(
        lambda state: sum(pod.active for pod in state.pods) != count,
        "an orphaned pod was removed",
        since=deleted,
    )


def test_statefulset_scales_down_from_the_highest_ordinal(scenario):
    """Each pod stops only once the one above it is gone."""
    web, _ = running(scenario, "statefulset")
    web.scale(1)
    web.wait_for_pods(total=1)
    scenario.never(lambda state: state[web].terminating > 1, "two pods terminating at once")
    web.expect(replicas=1, readyReplicas=1)


@pytest.mark.takes(seconds=10)
def test_scaling_to_zero_before_deleting_stops_pods_in_order(scenario):
    """Scale to zero, wait, then delete: the way to stop a StatefulSet's pods in order."""
    web, _ = running(scenario, "statefulset")
    web.scale(0)
    web.wait_for_pods(total=0)
    web.expect(replicas=0)
    web.delete()
    web.wait_until_gone()
    scenario.never(lambda state: state[web].terminating > 1, "two pods terminating at once")
