"""A slice is the Service's that its labels name at each moment, and what a relabelling excuses."""

import pytest

from podtruth.history.records import CONTROLLER_MANAGER, Action
from podtruth.model.kinds.service.record import EndpointSlice, Service
from tests import derived
from tests.story import Story

BUG = "endpoints-frozen-by-relabelled-slice"


def served():
    return derived.service(Story("1.34.3"), "a").at(10)


def found(story, end=60):
    return {(finding.rule, finding.bug) for finding in story.judge(end).findings}


def replacement(story):
    story.new(EndpointSlice, "next", service="front", pods=story.objects["slice"].pods)


@pytest.mark.parametrize("label", ["other", ""])
def test_a_service_lacks_a_slice_that_has_left_it(label):
    story = served()
    story.change("slice", service=label)
    story.at(20).remove("slice")  # which does not help
    assert found(story) == {("missing-endpoints", BUG)}


def test_a_slice_that_has_left_is_not_counted_beside_its_replacement():
    story = served()
    story.change("slice", service="other")
    replacement(story.at(11))
    story.at(20).remove("a")
    story.change("next", pods=dict.fromkeys(story.objects["next"].pods, ()))
    derived.listing(story, "endpoints")
    assert found(story) == set()


def test_a_slice_counts_for_the_service_that_it_joins():
    story = served()
    story.at(20).new(EndpointSlice, "stray", service="other", pods=story.objects["slice"].pods)
    story.at(21).remove("a")
    derived.listing(derived.listing(story, "endpoints"), "slice")
    assert found(story) == set()
    story.at(30).change("stray", service="front")
    assert ("stale", None) in found(story)


def test_the_remaining_slices_stand_still():
    story = served()
    replacement(story)
    story.at(15).change("next", service="other")
    story.at(30).unready("a")
    derived.listing(story, "endpoints", unready=["a"])
    assert found(story) == {("stale", BUG)}


def test_a_slice_that_is_deleted_or_emptied_and_left_so_is_new():
    deleted = served()
    deleted.remove("slice")
    assert found(deleted) == {("missing-endpoints", None)}
    assert ("stale", None) in found(derived.listing(served(), "slice"))


@pytest.mark.parametrize(("verb", "bug"), [("restart", None), ("pause", BUG)])
def test_a_restart_ends_the_excuse(verb, bug):
    story = served()
    story.change("slice", service="other")
    story.add(Action(20, verb, CONTROLLER_MANAGER))
    assert found(story, 300) == {("missing-endpoints", bug)}


@pytest.mark.parametrize(("again", "bug"), [(12.1, BUG), (20, None)])
def test_a_namesake_inherits_it_only_if_no_sync_need_have_come_between(again, bug):
    story = served()
    story.change("slice", service="other")
    story.at(12).remove("front")
    story.at(again).new(Service, "front", selector=derived.SELECTOR, targets=("",))
    assert [f.bug for f in story.findings(60, "missing-endpoints")] == [bug]


@pytest.mark.parametrize(("name", "bug"), [("front-x7k2p", BUG), ("handmade", None)])
def test_a_slice_may_have_left_before_the_watch(name, bug):
    story = Story("1.34.3").at(0)
    story.new(Service, "front", selector=derived.SELECTOR, targets=("",))
    story.new(EndpointSlice, name, "front", service="other")
    lacking = story.findings(60, "missing-endpoints")
    assert [f.bug for f in lacking if f.field == "EndpointSlice"] == [bug]
