"""A Deployment whose ReplicaSet is taken away creates another, and says so before it counts."""

import pytest

from podtruth.model.kinds.deployment.progressing import COMPLETE, REASON
from podtruth.model.kinds.replicaset import ReplicaSet
from tests import derived
from tests.story import Story


def at_rest(pods=1):
    return derived.complete_deployment(Story(), pods).at(20)


def wrong(story):
    return {f.rule for f in story.judge(60).findings if f.field == REASON}


def replaced(how, pods=1):
    story = at_rest(pods)
    if how == "deleted":
        story.remove("old")
    else:
        story.change("old", owners=())
    story.workload(ReplicaSet, "new", owner="api", replicas=pods)
    derived.progressing(story, "api", "NewReplicaSetCreated")
    for index in range(pods):
        story.pod(f"new-{index}", "new", ready=True)
    derived.counts_of(story, "new", "api")
    return story


@pytest.mark.parametrize("pods", [0, 1])
@pytest.mark.parametrize("how", ["deleted", "released"])
def test_the_reason_may_change_before_the_counts_and_must_change_back(how, pods):
    story = replaced(how, pods)
    assert story.truth("api", 30)[REASON] == 1
    assert wrong(story) == {"stale"}
    derived.progressing(story, "api", COMPLETE)
    assert not wrong(story)


@pytest.mark.parametrize("loses_an_old_one", [False, True])
def test_a_deployment_that_keeps_its_new_replica_set_keeps_its_reason(loses_an_old_one):
    story = at_rest()
    story.workload(ReplicaSet, "older", owner="api", replicas=0, template="t0")
    if loses_an_old_one:
        story.at(30).remove("older")
    derived.progressing(story.at(30.1), "api", "NewReplicaSetCreated")
    derived.progressing(story, "api", COMPLETE)
    assert wrong(story) == {"invented"}
