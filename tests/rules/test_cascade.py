import pytest
from msgspec.structs import replace

from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import Story, healthy_replica_set, stateful_set


def broken(story):
    return [finding.field for finding in story.findings(30, "cascade")]


def deleted(finalizer=None, at=10):
    story = healthy_replica_set(Story(), pods=1).at(at)
    if finalizer:
        story.terminate("rs", finalizers=(finalizer,))
    return story


@pytest.mark.parametrize(
    ("first", "second", "expected"), [("p0", "rs", []), ("rs", "p0", ["foreground"])]
)
def test_foreground_owner_goes_last(first, second, expected):
    story = deleted("foregroundDeletion")
    story.terminate("p0")
    story.remove(first)
    story.remove(second)
    assert broken(story) == expected


def test_a_dependent_younger_than_the_budget_need_not_block():
    story = deleted("foregroundDeletion", at=2)
    story.remove("rs")
    story.remove("p0")
    assert broken(story) == []


@pytest.mark.parametrize(
    ("after", "expected"), [(2, []), (4, ["background"]), (None, ["background"])]
)
def test_background_dependents_are_marked_within_the_budget(after, expected):
    story = deleted()
    story.remove("rs")
    if after:
        story.at(10 + after).terminate("p0")
    assert broken(story) == expected


@pytest.mark.parametrize(
    ("released", "removed", "expected"),
    [(True, False, []), (False, False, ["orphan"]), (True, True, ["orphan"])],
)
def test_orphans_lose_the_reference_and_nothing_else(released, removed, expected):
    story = deleted("orphan")
    if released:
        story.change("p0", owners=())
    story.remove("rs")
    if removed:
        story.terminate("p0")
    assert broken(story) == expected


@pytest.mark.parametrize(("failed", "expected"), [(9.9, []), (5, ["orphan"])])
def test_a_controller_may_still_remove_a_pod_that_has_just_failed(failed, expected):
    story = healthy_replica_set(Story(), pods=1)
    story.at(failed).change("p0", phase="Failed")
    story.at(10).terminate("rs", finalizers=("orphan",))
    story.remove("p0")
    story.remove("rs")
    assert broken(story) == expected


@pytest.mark.parametrize(("pods_first", "expected"), [(True, []), (False, ["foreground"])])
def test_a_foreground_deletion_waits_for_the_dependents_of_dependents(pods_first, expected):
    story = Story()
    story.workload(ReplicaSet, "top")
    story.workload(ReplicaSet, "middle", owner="top", replicas=1)
    story.pod("p0", "middle")
    story.at(10).terminate("top", finalizers=("foregroundDeletion",))
    story.terminate("p0")
    for name in ("p0", "middle", "top") if pods_first else ("middle", "top", "p0"):
        story.remove(name)
    assert broken(story) == expected


@pytest.mark.parametrize(("asked_at", "expected"), [(5, ["orphan"]), (9, []), (None, [])])
def test_a_dependent_may_ask_for_its_own_dependents_to_be_left(asked_at, expected):
    story = Story()
    story.workload(ReplicaSet, "top")
    story.workload(ReplicaSet, "middle", owner="top", replicas=1)
    story.pod("p0", "middle")
    if asked_at:
        story.at(asked_at).change("middle", finalizers=("orphan",))
    story.at(10).remove("top")
    story.put(replace(story.objects["middle"], finalizers=()), gone=True)
    story.remove("p0")
    assert sorted(set(broken(story))) == expected


@pytest.mark.parametrize(
    ("after", "passive", "found"), [(2.9, False, 0), (3.1, False, 1), (3.1, True, 0)]
)
@pytest.mark.parametrize("make", [healthy_replica_set, stateful_set])
def test_a_workload_that_is_being_deleted_gets_no_pod(make, after, passive, found):
    story = make(Story(passive=passive), 1)
    name = "rs" if "rs" in story.objects else "web"
    story.at(10).terminate(name)
    story.at(10 + after).pod("web-1", name)
    assert len(story.findings(20, "while-deleted")) == found
