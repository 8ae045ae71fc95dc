"""A finding names the controller at fault, the event that it missed, and its cell."""

import pytest

from podtruth.check.blame import blamed
from podtruth.check.case import Case
from podtruth.check.finding import about, lasting
from podtruth.history import records as r
from podtruth.history.replay import Replay
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.report.bundle.steps import steps_until
from podtruth.report.wording import blame
from tests.custom.widgets import widget
from tests.story import Story, counted, healthy_replica_set


def blames(story, field):
    return [blame(f) for f in story.judge(30).findings if f.field == field and f.rule == "stale"]


def test_a_missed_event_is_named():
    story = healthy_replica_set(Story())
    story.at(10).unready("p0")
    missed = "the ReplicaSet controller missed that Pod p0 stopped being Ready"
    assert blames(story, "readyReplicas") == [missed]


def test_a_missed_timer_is_named():
    story = healthy_replica_set(Story(), min_ready=10)
    story.status("rs", **counted(2, available=0))
    missed = "the ReplicaSet controller missed that a timer ran out"
    assert blames(story, "availableReplicas") == [missed]


def test_no_timer_is_made_up_for_an_operator():
    story = widget({"replicas": 1}, replicas=2)
    story.pod("p0", "w", ready=True)
    case = Case(Replay(story.history(30)))
    owner = case.workload(story.subject("w").uid)
    facts = lasting(case.replay, owner, 10, 30, still_wrong=True)
    found = blamed(case, about(owner, "progress", "it took no step", **facts), lasts=True)
    assert blame(found) == "the operator of Widget is at fault"


def test_a_controller_that_wrote_did_not_miss_the_event():
    story = healthy_replica_set(Story())
    story.at(10).unready("p0")
    story.status("rs", **counted(2, ready=0))
    assert blames(story, "readyReplicas") == ["the ReplicaSet controller is at fault"]


@pytest.mark.parametrize(
    ("set_reports", "behind"), [(True, "Deployment"), (False, "ReplicaSet")], ids=["true", "stale"]
)
def test_a_stale_sum_is_laid_at_the_door_of_whoever_is_behind(set_reports, behind):
    story = Story()
    story.workload(Deployment, "web", replicas=1, template="one")
    story.workload(ReplicaSet, "rs", owner="web", replicas=1, template="one")
    story.pod("p0", "rs", ready=True)
    for name in ("rs", "web"):
        story.status(name, **counted(1))
    story.at(10).unready("p0")
    if set_reports:
        story.at(10.1).status("rs", **counted(1, ready=0))
    stale = [f for f in story.judge(30).findings if (f.name, f.field) == ("web", "readyReplicas")]
    assert [f.controller for f in stale] == [behind]


def two_cells():
    story = healthy_replica_set(Story())
    story.add(r.Action(2, "touch", story.subject("p0")))
    story.add(r.Cell(3, "first"))
    story.add(r.Action(4, "pin", story.subject("p1")))
    story.add(r.Cell(9, "second"))
    story.add(r.Action(10, "unready", story.subject("p0")))
    story.at(10).unready("p0")
    return story


def test_a_finding_names_its_cell():
    (text,) = blames(two_cells(), "readyReplicas")
    assert text.startswith("in the cell second, the ReplicaSet controller missed")


def test_a_bundle_has_the_set_up_and_that_cell_alone():
    steps = steps_until(Replay(two_cells().history(30)), 11)
    assert [step.text.split()[0] for step in steps] == ["Pick", "Change", "Wait", "Make"]
    assert steps[2].text == "Wait 2.0 s."
