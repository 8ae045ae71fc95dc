"""The tolerances that give no verdict: when a workload is stuck, and how long a scenario waits."""

import pytest

from podtruth.check.case import Case
from podtruth.check.patience import decided_at
from podtruth.check.state import States
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.history.replay import Replay
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.status.scene import Scene, container, running
from tests.story import Story, counted, healthy_replica_set
from tests.tolerances.tables import table


def _state(age, **pod):
    story = Story()
    uid = story.workload(ReplicaSet, "rs", replicas=1).uid
    story.pod("p", "rs", **pod)
    case = Case(Replay(story.history(2 + age)))
    return States(case, 1 + age).of(case.workload(uid)).state


def unscheduled_for(seconds):
    return _state(seconds)


def starting_for(seconds):
    return _state(seconds, node="node")


def unbound_for(seconds):
    said = o.Trouble("Unschedulable", "pod has unbound immediate PersistentVolumeClaims")
    return _state(seconds, trouble=said)


def restarted(times):
    return Scene().one_pod(running(container(times, back=99))).answer(100).state


def running_after(seconds, restarts, ran=1):
    """Since its last crash."""
    return Scene().one_pod(running(container(restarts, ran=ran))).answer(seconds).state


def crashed_after(seconds):
    return running_after(5, 3, ran=seconds)


def no_mount_warning_for(seconds):
    """It has been starting for so long that it is stuck either way."""
    scene = Scene().one_pod({"phase": "Pending"}, created=-3600).warn("p", "FailedMount", 0)
    return scene.answer(seconds).reason


def rejected(times):
    scene = Scene()
    scene.workload(ReplicaSet, "rs", replicas=1)
    for index in range(times):
        scene.raw_pod(f"p{index}", "rs", {"phase": "Failed", "reason": "OutOfcpu"})
    return scene.answer(2).state


@table(
    (unscheduled_for, 29.9, "progressing"),
    (unscheduled_for, 30.1, "stuck"),
    (starting_for, 599.9, "progressing"),
    (starting_for, 600.1, "stuck"),
    (unbound_for, 4.9, "progressing"),
    (unbound_for, 5.1, "stuck"),
    (restarted, 2, "progressing"),
    (restarted, 3, "stuck"),
    (running_after, 9.9, 1, "progressing"),
    (running_after, 10.1, 1, "complete"),
    (running_after, 59.9, 3, "stuck"),
    (running_after, 60.1, 3, "complete"),
    (running_after, 199.9, 3, 100, "stuck"),
    (running_after, 200.1, 3, 100, "complete"),
    (crashed_after, 599, "stuck"),
    (crashed_after, 600, "complete"),
    (no_mount_warning_for, 421, "claim"),
    (no_mount_warning_for, 423, "readiness"),
    (rejected, 2, "progressing"),
    (rejected, 3, "stuck"),
)
def test_state(story, arguments, expected):
    assert story(*arguments) == expected


@pytest.mark.parametrize(("due_in", "awaited"), [(119, True), (121, False)])
def test_a_scenario_waits_for_what_is_due_within_two_minutes(due_in, awaited):
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=1, min_ready=due_in + 1)
    story.pod("p", "rs", ready=True)
    story.status("rs", **counted(1, available=0))
    assert (decided_at(story.history(), now=2) > 2 + due_in) == awaited


@pytest.mark.parametrize(("delay", "longer"), [(14, 14), (16, 15)])
def test_a_scenario_waits_up_to_15_s_longer_on_a_slow_machine(delay, longer):
    """A value is wrong from 10 s on. With a lag of 10 s, an idle machine decides that at 30 s."""
    story = healthy_replica_set(Story(budget=10))
    story.at(10).unready("p0")
    story.add(r.Stall(11 + delay, 11))
    assert decided_at(story.history(), now=28) == pytest.approx(30 + longer, abs=0.01)
