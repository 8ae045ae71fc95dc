"""Writes that were true at no one moment, and that a correct controller makes all the same."""

import pytest

from podtruth.history import objects as o
from podtruth.history.records import Action
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.job.record import Job
from tests.story import Story, counted, healthy_replica_set, stateful_set


def invented(story, field):
    return [f.reported for f in story.findings(story.t + 1, "invented") if f.field == field]


@pytest.mark.parametrize(("said", "accused"), [(3, []), (4, [4])])
def test_a_job_adds_its_new_pods_to_a_view_in_which_another_still_ran(said, accused):
    story = Story()
    story.workload(Job, "job", replicas=3, completions=5, status={})
    for name in ("a", "b"):
        story.pod(name, "job")
    story.status("job", active=2)
    story.at(10).change("a", phase="Failed")
    story.pod("c", "job")
    story.status("job", active=said)
    assert invented(story, "active") == accused


@pytest.mark.parametrize(("apart", "accused"), [(0.5, []), (5, [2])])
def test_a_sync_counts_each_pod_that_it_adopts_though_the_first_has_gone(apart, accused):
    story = stateful_set(Story(), 0, replicas=2)
    adopter = (o.Owner("StatefulSet", "web", story.objects["web"].uid, True, True),)
    for name in ("web-0", "web-1"):
        story.pod(name, None)
    story.at(10).change("web-0", owners=adopter)
    story.add(Action(story.t, "delete", story.subject("web-0")))
    story.remove("web-0")
    story.at(10 + apart).change("web-1", owners=adopter)
    story.status("web", replicas=2)
    assert invented(story, "replicas") == accused


@pytest.mark.parametrize(("written", "accused"), [(8.2, []), (7.8, [2]), (11, [2])])
def test_pods_come_of_age_in_a_view_from_before_they_were_deleted(written, accused):
    story = healthy_replica_set(Story(), min_ready=7)
    story.status("rs", **counted(2, available=0))
    for name in ("p0", "p1"):
        story.at(7.5).terminate(name)
    story.at(written).status("rs", availableReplicas=2)
    assert invented(story, "availableReplicas")[1:] == accused


@pytest.mark.parametrize(("after", "accused"), [(0.1, []), (4, [2])])
def test_a_daemonset_pairs_its_new_pods_with_nodes_from_before_a_taint(after, accused):
    story = Story()
    for node in ("a", "b"):
        story.new(o.Node, node)
    story.workload(DaemonSet, "ds")
    story.at(10).change("a", taints=(o.Taint("key", "NoSchedule"),))
    story.at(10 + after)
    for node in ("a", "b"):
        story.pod(f"on-{node}", "ds", node=node)
    story.status("ds", currentNumberScheduled=2)
    assert invented(story, "currentNumberScheduled") == accused


@pytest.mark.parametrize(("ended", "accused"), [(9.9, []), (5, [1])])
def test_a_job_takes_a_pod_that_it_deletes_to_be_stopping_though_it_had_ended(ended, accused):
    story = Story()
    story.workload(Job, "job", replicas=1, completions=5, status={})
    story.pod("a", "job")
    story.at(ended).change("a", phase="Succeeded")
    story.at(10).remove("a")
    story.status("job", terminating=1)
    assert invented(story, "terminating") == accused


@pytest.mark.parametrize(("apart", "says", "accused"), [(0.3, 3, []), (0.3, 4, [4]), (4, 3, [3])])
def test_a_sync_counts_an_orphan_that_is_deleted_just_before_its_adoption(apart, says, accused):
    story = healthy_replica_set(Story())
    adopter = story.objects["p0"].owners
    story.pod("orphan", None, ready=True)
    story.at(10).terminate("orphan")
    story.at(10 + apart).change("orphan", owners=adopter)
    story.status("rs", readyReplicas=says)
    assert invented(story, "readyReplicas") == accused
