"""Waking a controller at rest must change nothing, and it tells nothing at any other time."""

from types import SimpleNamespace

import pytest

from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.history.replay import Replay
from podtruth.providers.terms import Terms
from podtruth.scenario.waking import differences, resting
from tests.story import Story, healthy_replica_set, stateful_set


def woken(story, at, *paths):
    story.add(r.Waking(at + 1.3, at, {story.objects["rs"].uid: paths}))
    return story.at(at + 0.1)


def verdict(story):
    result = story.judge(story.t + 2)
    skipped = [item.reason for item in result.not_judged if "woken" in item.what]
    return result.verdict, [f.what for f in result.findings if f.rule == "woken"], skipped


def test_no_change_is_no_finding():
    assert verdict(woken(healthy_replica_set(Story()), 10)) == ("pass", [], [])


def test_a_field_that_no_rule_judges_is_found():
    found = verdict(woken(healthy_replica_set(Story()), 10, "conditions.Odd.status"))
    what = "it had been at rest for 9.0 s, yet once woken, its controller changed status."
    assert found == ("fail", [what + "conditions.Odd.status"], [])


def test_a_child_that_only_the_wake_up_brings_is_found():
    story = woken(healthy_replica_set(Story()), 10)
    story.new(o.PersistentVolumeClaim, "data", "rs")
    name, (what,), _ = verdict(story)
    assert (name, what.endswith("created PersistentVolumeClaim data")) == ("fail", True)


@pytest.mark.parametrize(("quiet", "expected"), [(2.9, "pass"), (3.1, "fail")])
def test_it_must_have_been_quiet_for_the_allowed_lag(quiet, expected):
    story = healthy_replica_set(Story())
    story.at(10 - quiet).change("p0", restarts=1)
    name, _, skipped = verdict(woken(story, 10, "odd"))
    assert (name, bool(skipped)) == (expected, expected == "pass")


def test_a_pod_that_changes_before_the_reaction_explains_it():
    story = woken(healthy_replica_set(Story()), 10, "odd")
    story.change("p0", restarts=1)
    assert verdict(story) == (
        "pass",
        [],
        ["waking tells nothing, since something else changed just then"],
    )


def test_a_stopping_pod_is_no_rest():
    story = healthy_replica_set(Story())
    story.pod("old", "rs", deleting=True)
    assert verdict(woken(story, 10, "odd"))[2] == ["waking tells nothing, since a pod was stopping"]


def test_one_that_was_not_woken_is_listed():
    story = healthy_replica_set(Story())
    story.add(r.Waking(10, 10))
    assert len(verdict(story.at(10))[2]) == 1


@pytest.mark.parametrize("missing", [True, False])
def test_one_with_an_open_finding_is_not_woken_at_any_moment(missing):
    """Its repair would be reported a second time, and as new."""
    story = stateful_set(Story(), 1, history_limit=10)
    if missing:
        story.at(2.715112).remove("r1")
    for now in (round(15.135813 + n / 1e6, 6) for n in range(20)):
        replay = Replay(story.history(now))
        stage = SimpleNamespace(replay=lambda r=replay: r, created=(), terms=Terms())
        assert [owner.name for owner, _ in resting(stage)] == ([] if missing else ["web"])


def status(**fields):
    return {"status": fields}


def test_statuses_are_compared_without_times_and_messages():
    def ready(value, time):
        condition = {"type": "Ready", "status": value, "message": time, "lastProbeTime": time}
        return status(conditions=[condition])

    old, later = ready("True", "2026-01-01T00:00:00Z"), "2026-01-01T00:00:09Z"
    assert differences(old, ready("True", later), custom=False) == []
    assert differences(old, ready("False", later), custom=True) == ["conditions.Ready.status"]


def test_a_new_field_counts_only_for_a_built_in_kind():
    assert differences(status(), status(ready=1), custom=False) == ["ready"]
    assert differences(status(), status(handled=1), custom=True) == []
