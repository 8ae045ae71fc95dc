"""Constructed Deployments whose ReplicaSets carry what their controller notes on them."""

from podtruth.history.objects import Pod
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.derived import counts_of
from tests.story import old_pod


def true(story):
    """Every ReplicaSet and Deployment that is left gets true counts."""
    gone = {x.object.uid for x in story.records if getattr(x, "gone", False)}
    for kind in (ReplicaSet, Deployment):
        left = [o for o in story.objects.values() if isinstance(o, kind) and o.uid not in gone]
        counts_of(story, *(one.name for one in left))
    return story


def at_rest(story, pods, name="d", **fields):
    """Its ReplicaSet is `d-old`, with the pods `d-old-0` and so on."""
    spec = {"strategy": "RollingUpdate", "max_surge": 1, "max_unavailable": 0} | fields
    story.workload(Deployment, name, replicas=pods, **spec)
    notes = {"sized_for": pods, "scaled_by_hand": False}
    story.workload(ReplicaSet, f"{name}-old", owner=name, replicas=pods, **notes)
    for index in range(pods):
        old_pod(story, f"{name}-old-{index}", f"{name}-old")
    return true(story)


def stalled(story, pods):
    """In a rollout, whose one new pod `broken` never turns Ready."""
    at_rest(story, pods).at(5).spec("d", template="t2")
    notes = {"sized_for": pods, "scaled_by_hand": False}
    story.workload(ReplicaSet, "d-new", owner="d", template="t2", replicas=1, **notes)
    story.pod("broken", "d-new", phase="Running")
    return true(story)


def resize(story, name, size, **fields):
    """A ReplicaSet gets a new size, and at once the pods for it."""
    before = story.objects[name].replicas
    story.spec(name, replicas=size, **fields)
    for index in range(before, size):
        story.pod(f"{name}-{index}", name, ready=True)
    for index in range(size, before):
        assert isinstance(story.objects[f"{name}-{index}"], Pod)
        story.remove(f"{name}-{index}")
    return story
