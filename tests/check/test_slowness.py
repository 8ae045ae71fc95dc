"""A slow controller is never accused, and slowness hides no lie."""

import pytest

from podtruth.history import records as r
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import EPOCH, Story, counted, healthy_replica_set


def crowd(served, pace=0.25, start=10):
    """The pods of 40 ReplicaSets turn Ready at once, and so many get their status in turn."""
    story = Story(passive=True)
    for n in range(40):
        story.workload(ReplicaSet, f"rs{n}", replicas=1)
        story.pod(f"p{n}", f"rs{n}")
        story.status(f"rs{n}", **counted(1, ready=0))
    for n in range(40):
        story.at(10 + n / 1000).ready(f"p{n}")
    for n in range(served):
        story.at(start + 0.1 + n * pace).status(f"rs{n}", **counted(1))
    return story.judge(60)


def test_a_backlog_is_said_once_with_its_size():
    result = crowd(40)
    assert (result.verdict, result.findings, result.undecided) == ("inconclusive", (), ())
    (reason,) = result.reasons
    assert "the ReplicaSet controller was behind for 9.7 s, and 35 objects waited" in reason.text


@pytest.mark.parametrize("pace", [0.25, 0.01])
def test_one_object_that_stays_wrong_while_its_peers_are_served_fails(pace):
    assert {f.name for f in crowd(39, pace).findings} == {"rs39"}


@pytest.mark.parametrize("served", [0, 40])
def test_a_controller_that_was_stopped_had_no_backlog(served):
    assert len({f.name for f in crowd(served, pace=0.01, start=30).findings}) == 40


@pytest.mark.parametrize(
    ("answer", "lag", "verdict"), [(0.9, 5, "inconclusive"), (0.9, 9, "fail"), (0.01, 5, "fail")]
)
def test_slow_answers_add_up_though_none_is_overdue(answer, lag, verdict):
    story = healthy_replica_set(Story(canaries=("ReplicaSet",)))
    story.records += [r.Probe(second + answer, second, "ReplicaSet") for second in range(30)]
    story.at(10).unready("p0")
    story.at(10 + lag).status("rs", **counted(2, ready=1))
    assert story.judge(30).verdict == verdict


@pytest.mark.parametrize(("stamped", "verdict"), [(5, "inconclusive"), (10, "fail")])
def test_a_controller_owes_nothing_before_a_kubelet_has_told_it(stamped, verdict):
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=1, min_ready=10)
    story.pod("p", "rs")
    story.status("rs", **counted(1, ready=0))
    story.at(10).change("p", phase="Running", ready=True, ready_since=EPOCH + stamped)
    story.status("rs", readyReplicas=1)
    story.at(stamped + 15).status("rs", availableReplicas=1)
    assert story.judge(40).verdict == verdict
