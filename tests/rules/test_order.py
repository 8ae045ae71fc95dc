import pytest
from msgspec.structs import replace

from podtruth.history import objects as o
from podtruth.history.records import Action, Synced
from tests.story import Story, stateful_set


def objections(story):
    return [f.message.removeprefix("StatefulSet web: ") for f in story.findings(40, "order")]


def updating(**spec):
    story = stateful_set(Story(), 3)
    story.at(10).spec("web", template="t2", **spec)
    story.new(o.ControllerRevision, "r2", "web", template="t2")
    return story


@pytest.mark.parametrize(
    ("ordered", "expected"), [(True, ["web-1 was created while web-0 was not ready"]), (False, [])]
)
def test_ordered_creation_waits_for_the_predecessor(ordered, expected):
    story = stateful_set(Story(), 0, replicas=2, ordered=ordered)
    story.pod("web-0", "web")
    story.pod("web-1", "web")
    assert objections(story) == expected


def test_ordered_creation_waits_for_min_ready_seconds():
    story = stateful_set(Story(), 1, replicas=2, min_ready=10)
    story.at(5).pod("web-1", "web")
    assert objections(story) == ["web-1 was created while web-0 was not yet available"]


@pytest.mark.parametrize(("after", "count"), [(2, 0), (4, 1)])
def test_any_view_within_the_budget_permits_a_creation(after, count):
    story = stateful_set(Story(), 1)
    story.at(10).unready("web-0")
    story.spec("web", replicas=2)
    story.at(10 + after).pod("web-1", "web")
    assert len(objections(story)) == count


def test_scale_down_waits_for_higher_ordinals_to_go():
    story = stateful_set(Story(), 3)
    story.at(10).spec("web", replicas=0)
    story.terminate("web-2")
    story.terminate("web-1")
    story.remove("web-2")
    story.remove("web-1")
    story.terminate("web-0")
    assert objections(story) == ["web-1 was scaled down while web-2 still existed"]


@pytest.mark.parametrize("excuse", ["scenario", "terminal", "owner deleted", "OnDelete"])
def test_deletions_that_need_not_be_the_controllers_are_left_out(excuse):
    story = updating(strategy="OnDelete" if excuse == "OnDelete" else "RollingUpdate")
    if excuse == "scenario":
        story.add(Action(story.t, "delete", story.subject("web-0")))
    elif excuse == "terminal":
        story.change("web-0", phase="Failed")
    elif excuse == "owner deleted":
        story.remove("web")
    story.at(20).terminate("web-0")
    assert objections(story) == []


def test_a_rolling_update_goes_from_the_highest_ordinal():
    story = updating()
    story.terminate("web-1")
    assert objections(story) == ["web-1 was deleted for an update before web-2"]


@pytest.mark.parametrize(
    ("ready", "expected"),
    [(True, []), (False, ["web-1 was deleted for an update while web-2 was not ready"])],
)
def test_a_rolling_update_waits_for_each_new_pod(ready, expected):
    story = updating()
    story.remove("web-2")
    story.pod("web-2", "web", revision="r2", ready=ready)
    story.terminate("web-1")
    assert objections(story) == expected


def test_a_rolling_update_stops_at_the_partition():
    story = updating(partition=3)
    story.terminate("web-2")
    assert objections(story) == ["web-2 was deleted for an update below the partition, 3"]


@pytest.mark.parametrize(("revision", "count"), [("r1", 0), ("r2", 1)])
def test_a_pod_below_the_partition_comes_back_on_its_old_revision(revision, count):
    story = updating(partition=3)
    story.add(Action(story.t, "delete", story.subject("web-0")))
    story.remove("web-0")
    story.pod("web-0", "web", revision=revision)
    assert len(objections(story)) == count


@pytest.mark.parametrize(("effect", "count"), [("NoExecute", 0), ("NoSchedule", 1)])
def test_a_pod_that_a_taint_evicts_was_not_deleted_for_an_update(effect, count):
    story = Story()
    story.new(o.Node, "n1")
    stateful_set(story, 3).change("web-0", node="n1")
    story.at(10).spec("web", template="t2", partition=3)
    story.at(20).change("n1", taints=(o.Taint("drain", effect),))
    story.new(o.ControllerRevision, "r2", "web", template="t2")
    story.terminate("web-0")
    assert len(objections(story)) == count


@pytest.mark.parametrize(("t", "count"), [(2, 0), (10, 1)])
def test_a_watch_judges_creations_once_it_has_seen_every_view_that_they_may_rest_on(t, count):
    story = Story(passive=True)
    stateful_set(story, 0, replicas=2).pod("web-0", "web")
    story.records = [replace(r, t=1.5) if isinstance(r, Synced) else r for r in story.records]
    story.at(t).pod("web-1", "web")
    assert len(objections(story)) == count


def test_a_watch_puts_no_deletion_down_to_the_controller():
    story = stateful_set(Story(passive=True), 3)
    story.at(10).spec("web", template="t2")
    story.new(o.ControllerRevision, "r2", "web", template="t2")
    story.terminate("web-0")
    assert objections(story) == []
