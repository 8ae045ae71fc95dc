"""More of the histories that stories.py describes: of StatefulSets and DaemonSets."""

from podtruth.history import objects as o
from podtruth.history import records as r
from tests.story import Story, daemon_set, honest, old_pod, revision, stateful_set

HOUR = 3600


def update(story, name, template="t2", **spec):
    """A new template, which its controller acknowledges. Returns the revision's name."""
    story.spec(name, template=template, **spec)
    new = revision(story, name, template)
    if hasattr(story.objects[name], "update_revision"):
        story.change(name, update_revision=new)
    honest(story, name)
    return new


def delete(story, name):
    """As the scenario, so that no controller is blamed."""
    story.add(r.Action(story.t, "delete", story.subject(name)))
    story.remove(name)


def wake(story, name):
    story.change(name, labels={"woken": str(story.t)})


def complete(story, name):
    """One write names the update revision as current, with counts that are true."""
    spec = story.objects[name]
    status = spec.status | {"currentReplicas": spec.reported("updatedReplicas")}
    story.change(name, current_revision=spec.update_revision, status=status)


def _completed_early(miss, story, **spec):
    """The one pod of a set is replaced, and the update is called complete once that is Ready."""
    for name in ("web", "other"):
        stateful_set(story, 1, name)
    story.at(10)
    for name in ("web", "other"):
        new = update(story, name)
        story.remove(f"{name}-0")
        story.pod(f"{name}-0", name, revision=new, phase="Running")
        story.spec(name, **spec)
        honest(story, name)
    if not miss.size:  # or else it does not even wait for that
        story.at(15).ready("web-0")
        honest(story, "web")
    if miss.time:  # the pod has stopped being Ready again
        story.at(17).unready("web-0")
        honest(story, "web").at(HOUR)
    complete(story, "other" if miss.object else "web")
    if miss.duration:  # the next update is called complete before it has begun
        update(story.at(20), "web", "t3", partition=2)
        complete(story, "web")
    return story, story.t + 10


def statefulset_completes_before_available(miss):
    return _completed_early(miss, Story(), min_ready=100)


def statefulset_completes_with_pods_missing(miss):
    return _completed_early(miss, Story("1.24.3"), min_ready=100, replicas=2)


def pending_without_its_claim(story):
    stateful_set(story, 0, replicas=1, claims=("data",), history_limit=10)
    story.new(o.PersistentVolumeClaim, "data-web-0")
    story.pod("web-0", "web", revision="r1", claimed=("data",))
    honest(story, "web").at(10).remove("data-web-0")
    return story


def statefulset_never_remakes_claim(miss):
    story = pending_without_its_claim(Story("1.24.3"))
    wake(story.at(12), "web")
    stateful_set(story, 1, "other", history_limit=10)
    if miss.duration or miss.time:  # the claim is made by hand
        story.at(HOUR if miss.time else 30).new(o.PersistentVolumeClaim, "data-web-0")
    if miss.size or miss.duration or miss.time or miss.object:  # a revision stays away as well
        delete(story, "other-r1" if miss.object else "r1")
        wake(story.at(story.t + 3), "other" if miss.object else "web")
    return story, story.t + 30


def statefulset_ignores_changed_child(miss):
    story = Story()
    for name in ("web", "other"):
        stateful_set(story, 1, name, history_limit=0)
    delete(story.at(10), "r1")
    if miss.size:  # it also keeps a revision too many
        revision(story, "web", "t0")
    if miss.duration or miss.time:
        wake(story.at(HOUR if miss.time else 30), "web")
    if miss.object:
        delete(story, "other-r1")
        wake(story.at(15), "other")
    return story, story.t + 30


def statefulset_partition_counts_from_start(miss):
    story = Story()
    for name, start in (("web", 2), ("other", 0)):
        stateful_set(story, 0, name, replicas=3, first_ordinal=start, partition=3)
        for ordinal in range(start, start + 3):
            old_pod(story, f"{name}-{ordinal}", name, revision=story.objects[name].current_revision)
        honest(story, name)
    update(story.at(10), "web", partition=2 if miss.size else 3)
    if miss.duration or miss.time:
        story.at(HOUR if miss.time else 30).spec("web", partition=0)
        honest(story, "web")
    if miss.object:
        update(story, "other", partition=2)
    return story, story.t + 30


def daemonset_waits_for_dead_node(miss):
    story = daemon_set(Story(), 3, max_unavailable=2 if miss.size else 1)
    story.at(10).change("n0", ready="Unknown")
    story.unready("ds-0")
    honest(story, "ds")
    update(story.at(20), "ds")
    story.terminate("ds-0")
    if miss.duration or miss.time:  # the node is deleted, and its pod collected
        story.at(HOUR if miss.time else 60).remove("n0")
        story.remove("ds-0")
    if miss.object:  # a node that joins gets no pod
        story.new(o.Node, "n3")
    return honest(story, "ds"), story.t + 30


def daemonset_ignores_removed_taint(miss):
    story = daemon_set(Story("1.33.4"), 2)
    story.at(10).change("n0", taints=(o.Taint("maintenance", "NoSchedule"),))
    honest(story, "ds").at(20).change("n0", taints=())
    if miss.duration or miss.time:
        wake(story.at(HOUR if miss.time else 30), "ds")
    return story, story.t + 30
