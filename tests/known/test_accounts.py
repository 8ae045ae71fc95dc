"""Excuses are bounded, add up, and are used up."""

import pytest

from podtruth.check.case import Case
from podtruth.check.finding import about
from podtruth.check.known.accounts import Accounts
from podtruth.check.known.entry import Bug, Excuse, Symptom, wrong
from podtruth.check.rules import find
from podtruth.history.replay import Replay
from tests.story import Story, healthy_replica_set


def bug(name, *excuses):
    symptoms = (*wrong("ReplicaSet", high="readyReplicas"), Symptom("budget", "ReplicaSet"))
    return Bug(
        id=name, title=name, status="reported", symptoms=symptoms, excuses=lambda *_: excuses
    )


def explained(pods, *bugs):
    """So many pods stop being ready from 10 s to 60 s, and the status does not follow."""
    story = healthy_replica_set(Story(), 4).at(10)
    for index in range(pods):
        story.unready(f"p{index}")
    case = Case(Replay(story.history(60)))
    (finding,) = (f for f in find(case) if f.field == "readyReplicas")
    return set(Accounts(case, bugs).explain(finding).bugs) or None


@pytest.mark.parametrize(
    ("excuse", "known"),
    [
        (Excuse(10, 60, 2), True),
        (Excuse(10, 58, 2), True),  # and then the usual lag
        (Excuse(10, 60, 1), False),
        (Excuse(10, 50, 2), False),
        (Excuse(20, 60, 2), False),
        (Excuse(10, 60, 2, field="replicas"), False),
        (Excuse(10, 60, 2, direction="low"), False),
    ],
)
def test_an_excuse_must_cover_all_of_a_finding(excuse, known):
    assert bool(explained(2, bug("a", excuse))) is known


@pytest.mark.parametrize(("pods", "bugs"), [(1, {"a"}), (2, {"b"}), (3, {"a", "b"}), (4, None)])
def test_two_bugs_add_up_and_no_further(pods, bugs):
    assert explained(pods, bug("a", Excuse(10, 60, 1)), bug("b", Excuse(10, 60, 2))) == bugs


def test_a_finding_is_not_put_down_to_a_cause_at_another_time():
    assert not explained(2, bug("a", Excuse(1, 2, 2)))


def test_two_excuses_for_one_pod_do_not_add_up():
    assert not explained(2, *(bug(name, Excuse(10, 60, about="p0")) for name in "ab"))


def test_steps_use_their_excuse_up():
    case = Case(Replay(healthy_replica_set(Story()).history(60)))
    accounts = Accounts(case, [bug("a", Excuse(10, 20, 2))])
    steps = [about(case.workloads[0], "budget", "", start=t) for t in (5, 11, 12, 13)]
    assert [accounts.explain(step).name for step in steps] == ["new", "known", "known", "new"]
