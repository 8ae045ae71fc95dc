"""Constructed histories of the bugs in scaling, conditions and loops, in the way of stories.py."""

from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from tests import derived
from tests.rollouts import at_rest, resize, stalled, true
from tests.story import Story, honest

HOUR = 3600
QUOTA = "exceeded quota: cap, requested: pods=1, used: pods=0, limited: pods=0"
LIMIT_RANGE = "minimum cpu usage per Container"


def _misses(miss):
    return miss.size | miss.duration | miss.time | miss.object


def rejected_pods_have_no_back_off(miss):
    story = Story(audited=True)
    for name in ("rs", "other"):
        story.workload(ReplicaSet, name, replicas=1)

    def loop(name, prefix, rejected):
        for number in range(10):
            story.at(story.t + 0.3).pod(pod := f"{prefix}{number}", name)
            if rejected(number):
                story.change(pod, phase="Failed")
            else:  # its own controller deletes it
                story.remove(pod)

    loop("rs", "a", lambda number: number != 5 or not miss.size)
    if miss.time or miss.duration:
        story.at(HOUR if miss.time else story.t).scale("rs", 1)
        loop("rs", "b", lambda _: False)
    if miss.object:
        loop("other", "c", lambda _: False)
    return story, story.t + 1


def deployment_fights_webhook(miss):
    story = Story()
    for name in ("d", "other"):
        story.workload(Deployment, name, strategy="RollingUpdate")
    for number in range(10):
        story.workload(ReplicaSet, f"mutated-{number}", owner="d", template="changed")
    story.at(HOUR if miss.time else story.t)
    for name in ("d", "other"):
        story.workload(ReplicaSet, f"{name}-right", owner=name)
    if _misses(miss):  # a second one with the very template that was asked for
        true(story).at(story.t + 4).workload(
            ReplicaSet, "again", owner="other" if miss.object else "d"
        )
    return true(story), story.t + 1


def deployment_old_set_outgrows_replicas(miss):
    story = stalled(at_rest(Story(), 2, "other"), 4)
    story.at(20).spec("d", paused=not miss.duration, max_surge=3)
    if miss.time:
        story.spec("d", paused=False, max_surge=1)
        true(story).at(HOUR)
    resize(story, "other-old" if miss.object else "d-old", 9 if miss.size else 6)
    return true(story), story.t + 1


def deployment_scale_down_keeps_broken_pod(miss):
    story = stalled(at_rest(Story(), 2, "other"), 4)
    story.spec("d", paused=True)
    true(story).at(20).spec("d", replicas=3)
    true(story).at(HOUR if miss.time else story.t)
    if miss.object:
        resize(story, "other-old", 4)
    story.change("d-new", sized_for=3)
    # In a near miss it is sized for a number that nobody asked for.
    resize(story, "d-old", 3, sized_for=2 if miss.size or miss.time or miss.duration else 3)
    return true(story), story.t + 1


def deployment_scales_old_template_first(miss):
    story = at_rest(at_rest(Story(), 1), 1, "other")
    story.at(20).spec("d", template="t2", replicas=3)
    story.spec("other", template="t2")
    true(story).at(24)
    resize(story, "d-old", 2 if miss.size else 3, sized_for=3)
    if miss.object:
        resize(story, "other-old", 2)
    if miss.time or miss.duration:  # it grows again, with no new size
        resize(story, "d-old", 2)
        resize(true(story).at(HOUR if miss.time else 25), "d-old", 3)
    return true(story), story.t + 1


def deployment_stuck_on_stale_size(miss):
    story = at_rest(at_rest(Story(), 2), 2, "other")
    story.change("d-old", sized_for=3)
    story.at(5).spec("other" if miss.object else "d", template="t2")
    if miss.size:  # with a wrong size as well, it would be written to
        resize(story, "d-old", 1, scaled_by_hand=True)
    true(story)
    if miss.time or miss.duration:
        story.at(HOUR if miss.time else 30).change("d-old", sized_for=2)
    return story, story.t + 20


def deployment_paused_ignores_failure(miss):
    story = at_rest(at_rest(Story(), 0), 0, "other")
    story.at(5).spec("d", paused=True)
    name = "other" if miss.object else "d"
    story.spec(name, replicas=1)
    story.spec(f"{name}-old", replicas=1, sized_for=1)
    story.refuse(f"{name}-old")
    story.status(f"{name}-old", ReplicaFailure=1)
    true(story)
    if miss.time or miss.duration:
        story.at(HOUR if miss.time else 12).spec("d", paused=False)
        true(story)
    if miss.size:  # it is set in the pause, and so its controller does see to it
        story.at(12).status("d", ReplicaFailure=1)
        story.at(13).pod("p", "d-old")
        story.status("d-old", ReplicaFailure=0)
        true(story)
    return story, story.t + 8


def deployment_outage_has_no_deadline(miss):
    story = derived.complete_deployment(Story(), deadline=5)
    story.at(5).unready("old-0")
    true(story)
    if miss.size:
        story.status("api", availableReplicas=1)
    if _misses(miss) and not miss.size:  # a rollout follows, which does have a deadline
        story.at(HOUR if miss.time else 20).spec("api", template="t2")
        story.workload(ReplicaSet, "new", owner="api", template="t2", replicas=1)
        story.pod("new-0", "new")
        derived.progressing(true(story), "api", "NewReplicaSetCreated")
    return story, story.t + 30


def deployment_available_with_no_pod(miss):
    story = at_rest(at_rest(Story(), 1, max_unavailable=1), 1, "other")
    name = "other" if miss.object else "d"
    story.at(5).unready(f"{name}-old-0")
    true(story).status(name, Available=1)
    if miss.size or miss.duration or miss.time:  # it needs a pod from now on
        story.at(HOUR if miss.time else 6 if miss.size else 20).spec("d", max_unavailable=0)
        story.status("d", observedGeneration=2)
    return story, story.t + 10


def replicaset_failure_keeps_first_cause(miss):
    story = Story(audited=True)
    story.workload(ReplicaSet, "rs", replicas=1)
    story.workload(ReplicaSet, "other", replicas=1)
    for name in ("rs", "other"):
        story.refuse(name, message=QUOTA)
        story.change(name, failure=QUOTA)
        story.status(name, ReplicaFailure=1)
    story.at(3).refuse("rs", message=LIMIT_RANGE)
    if _misses(miss):  # it comes to name a cause that there never was
        name = "other" if miss.object else "rs"
        story.at(HOUR if miss.time else 4).change(name, failure="no PriorityClass")
        story.at(story.t + 0.1).refuse(name, message=LIMIT_RANGE)
    return honest(story, "rs"), story.t + 5
