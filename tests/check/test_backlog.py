"""What counts as a backlog, and what does not."""

import pytest

from podtruth.check.backlog import backlogs, unseen_backlogs
from podtruth.history import records as r
from podtruth.history.replay import Replay
from podtruth.history.trimming import collapsed
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import Story, counted


def crowd(size=40):
    """So many ReplicaSets, each with a pod that is yet to turn Ready."""
    story = Story(passive=True)
    for n in range(size):
        story.workload(ReplicaSet, f"rs{n}", replicas=1)
        story.pod(f"p{n}", f"rs{n}")
        story.status(f"rs{n}", **counted(1, ready=0))
    return story


def spans(story):
    return [(round(b.since), round(b.t)) for b in backlogs(Replay(story.history(60)))]


@pytest.mark.parametrize(
    ("before", "pause", "expected"),
    [
        (20, 2, [(10, 22)]),
        (36, 2, [(10, 22)]),  # the last four alone would be no backlog
        (20, 6, [(10, 15), (21, 26)]),
        (1, 4, [(14, 24)]),  # it was not behind when it stopped
    ],
)
def test_a_short_pause_does_not_end_a_backlog(before, pause, expected):
    story = crowd()
    for n in range(40):
        story.at(10 + n / 1000).ready(f"p{n}")
    for n in range(40):
        story.at(10.1 + n / 4 + (pause if n >= before else 0)).status(f"rs{n}", **counted(1))
    assert spans(story) == expected


def test_a_backlog_does_not_last_into_prompt_work_that_follows_it():
    story = crowd()
    for n in range(20):
        story.at(10 + n / 1000).ready(f"p{n}")
    for n in range(20):
        story.at(10.1 + n / 4).status(f"rs{n}", **counted(1))
    for n in range(20, 40):
        story.at(12 + n / 4).ready(f"p{n}")
        story.status(f"rs{n}", **counted(1))
    assert spans(story) == [(10, 15)]


@pytest.mark.parametrize(("resumed", "expected"), [(19, [(2, 31)]), (23, [(2, 17), (23, 31)])])
def test_recorded_parts_are_joined_across_a_short_pause(resumed, expected):
    story = Story(passive=True)
    story.add(r.Backlog(9, 2, "ReplicaSet", 20, 6))
    story.add(r.Backlog(17, 2, "ReplicaSet", 41, 11))
    story.add(r.Backlog(31, resumed, "ReplicaSet", 45, 7))
    assert spans(story) == expected


@pytest.mark.parametrize(
    ("busy", "acknowledged", "expected"), [(5, False, [(10, 30)]), (2, False, []), (5, True, [])]
)
def test_long_syncs_that_keep_the_workers_are_a_backlog(busy, acknowledged, expected):
    story = crowd(busy).at(10)
    for n in range(busy):
        story.spec(f"rs{n}", replicas=500)
        if acknowledged:
            story.status(f"rs{n}", observedGeneration=2)
    for n in range(400):
        story.at(10.1 + n / 20).pod(f"new{n}", f"rs{n % busy}")
    assert spans(story) == expected


@pytest.mark.parametrize(
    ("confined", "wait", "expected"),
    [(False, 0.1, []), (True, 0.1, [(0, 1), (3, 10), (12, 60)]), (True, 4, [(0, 1), (3, 60)])],
)
def test_only_a_prompt_answer_rules_out_a_backlog_out_of_sight(confined, wait, expected):
    story = crowd(1)  # which is made, and answered at once, at 1 s
    if confined:
        story.add(r.Confined(0.6, "no rights"))
    story.at(10).ready("p0")
    story.at(10 + wait).status("rs0", **counted(1))
    replay = Replay(story.history(60))
    assert [(round(a), round(b)) for a, b in unseen_backlogs(replay, "ReplicaSet")] == expected
    assert unseen_backlogs(replay, "Job") == ([(0, 60)] if confined else [])


def test_a_history_that_is_cut_stays_confined():
    assert collapsed([r.Confined(1, "no rights")], 100) == [r.Confined(1, "no rights")]
