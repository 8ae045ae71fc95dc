import pytest

from podtruth.history import objects as o
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.replicationcontroller import ReplicationController
from podtruth.model.kinds.statefulset import StatefulSet
from tests.story import Story

CLAIMS = [
    *((kind, o.Pod) for kind in (ReplicaSet, ReplicationController, StatefulSet, DaemonSet, Job)),
    (DaemonSet, o.ControllerRevision),
    (Deployment, ReplicaSet),
]


def owed(story, end=30):
    return [(f.name, f.field) for f in story.findings(end, "ownership")]


def adopt(story, name, by="web"):
    parent = story.objects[by]
    story.change(name, owners=(o.Owner(parent.kind, by, parent.uid, True),))


@pytest.mark.parametrize("passive", [False, True])
@pytest.mark.parametrize(("kind", "child"), CLAIMS)
@pytest.mark.parametrize(("after", "found"), [(8.9, []), (10.5, [("web", "adopt")])])
def test_an_orphan_that_matches_is_adopted_in_time(kind, child, after, found, passive):
    story = Story(passive=passive)
    story.workload(kind, "web")
    story.at(5).new(child, "web-0")
    adopt(story.at(5 + after), "web-0")
    assert owed(story) == found


@pytest.mark.parametrize(("kind", "child"), CLAIMS)
@pytest.mark.parametrize(("after", "found"), [(8.9, []), (10.5, [("web", "release")])])
def test_what_stops_matching_is_released_in_time(kind, child, after, found):
    story = Story()
    story.workload(kind, "web")
    story.new(child, "web-0", "web")
    story.at(5).change("web-0", labels={"app": "elsewhere"})
    story.at(5 + after).change("web-0", owners=())
    assert owed(story) == found


@pytest.mark.parametrize(
    ("kind", "spec", "name", "pod"),
    [
        (ReplicaSet, {"deleting": True}, "p", {}),
        (ReplicaSet, {}, "p", {"deleting": True}),
        (ReplicaSet, {}, "p", {"phase": "Failed"}),
        (ReplicaSet, {}, "p", {"namespace": "elsewhere"}),
        (ReplicaSet, {}, "p", {"owners": (o.Owner("Node", "n", "uid", True),)}),
        (StatefulSet, {}, "other-0", {}),
        (Job, {"status": {"Complete": 1}}, "p", {}),
        (Job, {"foreign": True}, "p", {}),
    ],
)
def test_some_pods_that_match_are_not_to_be_adopted(kind, spec, name, pod):
    story = Story()
    story.workload(kind, "web", **spec)
    story.new(o.Pod, name, **pod)
    assert owed(story) == []


def test_of_several_candidates_one_is_enough():
    story = Story()
    story.workload(ReplicaSet, "web")
    story.workload(ReplicaSet, "rival")
    story.pod("p", None)
    assert owed(story) == [("rival", "adopt"), ("web", "adopt")]
    adopt(story, "p", "rival")
    assert owed(story) == []


def test_one_that_is_working_through_many_orphans_is_not_idle():
    story = Story()
    story.workload(ReplicaSet, "web")
    for name in "abc":
        story.pod(name, None)
    for name in "abc":
        adopt(story.at(story.t + 8), name)
    assert owed(story) == []


def test_a_stateful_set_finds_an_orphaned_revision_at_its_next_change():
    story = Story()
    story.workload(StatefulSet, "web")
    story.at(5).new(o.ControllerRevision, "r1")
    assert owed(story) == []
    story.at(15).scale("web", 0)
    assert owed(story) == [("web", "adopt")]
