"""Silence towards a canary is a controller's own fault only when nothing else explains it."""

import pytest

from podtruth.history import records as r
from podtruth.record.canary.inquiry import Inquiry
from tests.story import Story, healthy_replica_set
from tests.tolerances.tables import counted_after, outcome, table


@pytest.mark.parametrize(
    ("twin_waited", "since", "evidence"),
    [(2.9, 3.1, "overtaken"), (2.9, 2.9, None), (3.1, 60, None)],
)
def test_a_twin_proves_something_only_if_it_is_served_at_once(twin_waited, since, evidence):
    inquiry = Inquiry(0, stops_for_discovery=False)
    inquiry.twin_was_served(4, 4 + twin_waited)
    assert inquiry.evidence(4 + twin_waited + since) == evidence


@pytest.mark.parametrize(
    ("discovery", "quiet", "evidence"),
    [(False, 14.9, None), (False, 15.1, "idle"), (True, 44.9, None), (True, 45.1, "idle")],
)
def test_a_controller_that_is_at_work_is_not_idle(discovery, quiet, evidence):
    inquiry = Inquiry(0, stops_for_discovery=discovery)
    inquiry.may_have_worked(300)
    assert inquiry.evidence(300 + quiet) == evidence


def test_silence_alone_is_no_evidence():
    assert Inquiry(0, stops_for_discovery=False).evidence(3600) is None


def test_nothing_is_evidence_once_the_others_were_silent_too():
    inquiry = Inquiry(0, stops_for_discovery=False)
    inquiry.others_were_silent()
    inquiry.may_have_worked(4)
    inquiry.twin_was_served(4, 5)
    assert inquiry.evidence(100) is None


def _silent_from_20_s(evidence, controller="ReplicaSet"):
    story = Story(canaries=("ReplicaSet", "DaemonSet"))
    story.probes("ReplicaSet", 20)
    story.probes("DaemonSet", 60)
    if evidence:
        story.add(r.Ignored(40, 20, controller, evidence))
    return story


def never_answered(evidence):
    return counted_after(_silent_from_20_s(evidence), 20)


def answered_late(evidence):
    story = _silent_from_20_s(evidence)
    story.add(r.Probe(59, 20, "ReplicaSet"))
    return counted_after(story, 20)


def another_is_ignored():
    return counted_after(_silent_from_20_s("idle", "DaemonSet"), 20)


def under_a_fault(until):
    story = _silent_from_20_s("idle")
    story.add(r.Fault(until, 5, "stale", r.CONTROLLER_MANAGER, "ReplicaSet"))
    return healthy_replica_set(story).judge(60)


def paused(until):
    story = _silent_from_20_s("overtaken")
    story.add(r.Wait(until, 5, "the pause to end", subject=r.CONTROLLER_MANAGER))
    return healthy_replica_set(story).judge(60)


@table(
    (never_answered, None, "inconclusive delay"),
    (never_answered, "idle", "fail canary stale"),
    (never_answered, "overtaken", "fail canary stale"),
    (answered_late, "idle", "inconclusive delay"),
    (answered_late, "overtaken", "fail canary stale"),
    (another_is_ignored, "inconclusive delay"),
    (under_a_fault, 21, "pass"),
    (under_a_fault, 19, "fail canary"),
    (paused, 21, "pass"),
    (paused, 19, "fail canary"),
)
def test_canary(story, arguments, expected):
    assert outcome(story(*arguments)) == expected
