"""The tolerances that give no verdict: when a workload is stuck, and how long a scenario waits."""

import pytest

from podtruth.check.case import Case
from podtruth.check.patience import decided_at
from podtruth.check.state import States
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.history.replay import Replay
from podtruth.model.keeping import Keeper
from podtruth.model.kinds.pod_trouble import trouble
from podtruth.model.kinds.replicaset import ReplicaSet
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
    container = {"name": "app", "restartCount": times, "lastState": {"terminated": {"exitCode": 1}}}
    raw = {
        "spec": {"nodeName": "node", "containers": []},
        "status": {"phase": "Running", "containerStatuses": [container]},
    }
    return _state(10, node="node", phase="Running", trouble=trouble(raw, Keeper(b"salt")))


@table(
    (unscheduled_for, 29.9, "progressing"),
    (unscheduled_for, 30.1, "stuck"),
    (starting_for, 599.9, "progressing"),
    (starting_for, 600.1, "stuck"),
    (unbound_for, 4.9, "progressing"),
    (unbound_for, 5.1, "stuck"),
    (restarted, 2, "progressing"),
    (restarted, 3, "stuck"),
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
