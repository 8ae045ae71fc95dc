"""Constructed histories of known bugs, each named after its bug.

`miss` says how to change one so that the bug no longer explains it: in `size`, `duration`, `time`
since the cause, or `object`. What a story does not ask about is left to near_misses.py.
"""

from msgspec.structs import replace

from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.history.selectors import NOTHING
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.kinds.service.record import ADDRESSES, NOT_READY, EndpointSlice, Subset
from tests import derived
from tests.known import set_stories
from tests.story import (
    EPOCH,
    SELECTOR,
    Story,
    daemon_set,
    honest,
    members,
    old_pod,
    pod_limit,
    revision,
    stateful_set,
)

HOUR = 3600
TRACKED = (o.JOB_TRACKING,)


def never(story, name, what, start, end):
    story.add(r.Predicate(end, "never", what, ((start, end),), story.subject(name)))


def budget_erases_conditions(miss):
    story = Story("1.24.3")
    for name in ("pdb", "other"):
        story.workload(PodDisruptionBudget, name, min_available=0, namespace=name)
    story.at(5).pod("p", None, ready=True, namespace="pdb")
    honest(story, "pdb")
    erased = story.t + HOUR * miss.time
    for _ in range(1 + miss.size):
        never(
            story,
            "other" if miss.object else "pdb",
            "the foreign condition erased",
            erased,
            erased + 5,
        )
    return story, erased + 5


def _kept_in_the_way(miss, story, name, pod, **fields):
    story.at(5).change(pod, ready=False, **fields)
    if miss.size:  # another pod is missing as well, for which there is no reason
        story.remove(f"{name}-1")
    honest(story, name)
    if miss.duration or miss.time:
        story.at(20).remove(pod)
        honest(story, name)
    since = HOUR if miss.time else 5
    story.at(since + (60 if miss.duration else 12))
    story.give_up("other" if miss.object else name, since)
    return story, story.t


def daemonset_keeps_succeeded_pod(miss):
    story = daemon_set(daemon_set(Story("1.24.3"), 2), 2, "other")
    return _kept_in_the_way(miss, story, "ds", "ds-0", phase="Succeeded")


def daemonset_waits_for_held_pod(miss):
    story = daemon_set(daemon_set(Story("1.24.3"), 2), 2, "other")
    return _kept_in_the_way(miss, story, "ds", "ds-0", phase="Failed", deleting=True)


def statefulset_keeps_succeeded_pod(miss):
    story = stateful_set(stateful_set(Story("1.24.3"), 2, ordered=False), 1, "other")
    return _kept_in_the_way(miss, story, "web", "web-0", phase="Succeeded")


def statefulset_subtracts_held_pod(miss):
    return statefulset_omits_finished_pod(miss, "1.25.3")


def statefulset_omits_finished_pod(miss, version="1.29.4"):
    story = stateful_set(Story(version), 2)
    story.at(10).change("web-1", phase="Failed", ready=False, deleting=True)
    honest(story, "web").status("web", replicas=1)
    if miss.duration or miss.time:
        story.at(30).remove("web-1")
        story.pod("web-1", "web", revision="r1")
        honest(story, "web").at(HOUR if miss.time else story.t).status("web", replicas=1)
    return story, story.t + 30


def daemonset_frozen_while_deleted(miss):
    story = daemon_set(Story(), 2)
    story.at(10).unready("ds-0") if miss.time else None  # long before its deletion
    story.at(HOUR).terminate("ds")
    story.unready("ds-1")
    if miss.duration:  # it does write after all, and gets it wrong
        story.at(HOUR + 20).status("ds", numberUnavailable=1)
    return story, HOUR + 60


def daemonset_exceeds_max_unavailable(miss):
    story = daemon_set(
        daemon_set(Story("1.29.4"), 4, max_unavailable=1), 4, "other", max_unavailable=1
    )
    victim = "other" if miss.object else "ds"
    for name in ("ds", "other"):
        story.at(story.t).unready(f"{name}-0")
        honest(story, name)
    story.at(20)
    for name in ("ds", "other"):
        story.spec(name, template="t2")
        revision(story, name, "t2")
        honest(story, name)
    story.remove("ds-0")
    honest(story, "ds")
    story.at(story.t + HOUR * miss.time)
    for node in range(1, 2 + miss.size):
        story.remove(f"{victim}-{node}")
    return honest(story, victim), story.t + 5


def daemonset_surges_onto_excluded_node(miss):
    story = daemon_set(Story("1.24.3"), 3, max_surge=2, max_unavailable=0)
    for node in ("n0", "n1"):
        story.change(node, taints=(o.Taint("full", "NoSchedule"),))
    story.remove("ds-1")
    honest(story, "ds").at(20).spec("ds", template="t2")
    new = revision(story, "ds", "t2")
    if miss.time:
        story.remove("ds-0")
        honest(story, "ds").at(HOUR)
    for node in ["n1"] if miss.object else ["n0", "n1"] if miss.size else ["n0"]:
        story.pod(f"new-{node}", "ds", aimed_at=node, revision=new)
    return honest(story, "ds"), story.t + 5


def deployment(story, pods, name="d", **fields):
    story.workload(Deployment, name, replicas=pods, **{"strategy": "RollingUpdate"} | fields)
    wait = fields.get("min_ready", 0)
    story.workload(ReplicaSet, f"{name}-old", owner=name, replicas=pods, min_ready=wait)
    for index in range(pods):
        old_pod(story, f"{name}-{index}", f"{name}-old")
    return honest(story, f"{name}-old", name)


def deployment_recreate_waits(miss):
    story = deployment(deployment(Story(), 2, strategy="Recreate"), 1, "other", strategy="Recreate")
    story.at(5).spec("d", template="t2")
    story.spec("d-old", replicas=0)
    story.terminate("d-0")
    story.terminate("d-1") if not miss.size else None  # or else an old pod was never stopped
    honest(story, "d-old", "d")
    story.at(7).remove("d-1") if not miss.size else None
    story.change("d-0", phase="Failed", ready=False)
    since = HOUR if miss.time else 7
    story.at(since + (700 if miss.duration else 12)).give_up("other" if miss.object else "d", since)
    return story, story.t


def deployment_recreate_stuck_on_scaling(miss):
    story = Story()
    for name in ("d", "other"):
        deployment(story, 2, name)
        story.change(f"{name}-old", sized_for=2)
    story.workload(ReplicaSet, "d-new", owner="d", template="t2", replicas=1, sized_for=2)
    story.pod("unready", "d-new", phase="Running")
    honest(story, "d-new", "d")
    story.at(5).spec("d", template="t3", strategy="Recreate", replicas=2 if miss.size else 1)
    if miss.object:  # with one ReplicaSet, a new size holds nothing up
        story.spec("other", template="t3", strategy="Recreate", replicas=1)
    honest(story, "d-new", "d", "other")
    if miss.time or miss.duration:  # one is scaled down by hand, and the other is left
        story.at(HOUR if miss.time else 30).spec("d-new", replicas=0)
        story.remove("unready")
        honest(story, "d-new", "d")
    return story, story.t + 20


def deployment_removes_available_pod(miss):
    story = Story()
    for name in ("d", "other"):
        deployment(story, 4, name, max_unavailable=1, max_surge=0, min_ready=30)
    victim = "other" if miss.object else "d"
    story.at(5).unready("d-0")
    story.ready("d-0")
    story.unready("other-0")
    honest(story, "d-old", "d", "other-old", "other")
    if miss.time:
        honest(story.at(35.5), "d-old", "d").at(HOUR).unready("d-3")
        honest(story, "d-old", "d")
    story.at(story.t + 10).spec(victim, template="t2")
    story.spec(f"{victim}-old", replicas=3)
    for index in range(1, 2 + miss.size):
        story.remove(f"{victim}-{index}")
    return honest(story, f"{victim}-old", victim), story.t + 5


def job(story, pods, name="job", **fields):
    story.workload(Job, name, **{"replicas": pods, "completions": 9, "status": {}} | fields)
    for index in range(pods):
        story.pod(f"{name}-{index}", name, ready=True, finalizers=TRACKED)
    return honest(story, name)


def job_ignores_backoff(miss):
    story = job(job(Story("1.25.3"), 1), 1, "other")
    for index in range(2):
        _ends(story.at(5 + 20 * index), f"job-{index}", "Failed")
        story.pod(f"job-{index + 1}", "job", ready=True, finalizers=TRACKED)
        honest(story, "job")
    t = story.t + HOUR * miss.time
    for _ in range(1 + miss.size):
        never(
            story,
            "other" if miss.object else "job",
            "a third pod within 4 s of the second failure",
            t,
            t + 4,
        )
    return story, t + 5


def _failed_job(story):
    story.at(5).change("job-0", phase="Failed", ready=False)
    story.at(6).terminate("job-1")
    return honest(story, "job")


def job_counts_deleted_pods_as_ready(miss):
    story = job(Story("1.29.4"), 2)
    story.at(5).spec("job", replicas=1)
    if miss.time:
        story.terminate("job-1", finalizers=())
        honest(story, "job").at(HOUR).unready("job-0")
        return story, HOUR + 30
    # The write that fails the Job is its last.
    story.spec("job", backoff_limit=0)
    _ends(story, "job-0", "Failed")
    story.at(6).terminate("job-1")
    story.change("job-1", finalizers=())
    if miss.duration:  # the Job goes on, so its next sync has no excuse
        story.spec("job", backoff_limit=6)
    story.status("job", active=0, failed=2, terminating=1, ready=1, Failed=int(not miss.duration))
    return story, 30


def job_omits_terminating_pods(miss):
    story = job(Story("1.29.4"), 2, backoff_limit=6 if miss.duration else 0)
    _ends(story.at(5), "job-0", "Failed")
    story.at(6).terminate("job-1")
    story.change("job-1", finalizers=())
    ended = int(not miss.duration)  # a Job that goes on counts the pod at its next sync
    if miss.time:
        story.status("job", active=0, ready=0, failed=2, terminating=1)
        story.at(HOUR)
    story.status("job", active=0, ready=0, failed=2, terminating=0, Failed=ended)
    return story, story.t + 20


def job_ends_before_its_pods(miss):
    story = job(Story("1.29.4"), 1, backoff_limit=6 if miss.duration else 0)
    story.at(5).terminate("job-0")
    ended = int(not (miss.duration or miss.time))
    story.status("job", active=0, ready=0, failed=1, terminating=1, Failed=ended)
    story.at(9).remove("job-0")
    if miss.time:
        story.at(HOUR).status("job", Failed=1)
    return story, story.t + 20


def job_fails_at_its_restart_limit(miss):
    story = job(job(Story(), 1, backoff_limit=2 + miss.size), 1, "other", backoff_limit=2)
    story.at(5).change("job-0", restarts=1)
    failed = "other" if miss.object else "job"
    if not miss.duration:
        story.at(20).change("job-0", restarts=2)
    story.at(HOUR if miss.time else 21).terminate(f"{failed}-0")
    story.remove(f"{failed}-0")
    story.status(failed, active=0, ready=0, failed=1, Failed=1)
    return story, story.t + (HOUR if miss.duration else 20)


def job_counts_refused_pods(miss):
    story = job(Story(), 2, namespace="ns")
    story.new(o.Namespace, "ns", namespace="ns")
    story.at(10).remove("job-0")
    honest(story, "job")
    story.at(HOUR if miss.time else 15).terminate("ns")
    story.at(20).status("job", active=2)
    if miss.duration:  # its namespace cannot outlast a Job, so this is another of that name
        story.at(30).remove("ns")
    return story.in_order_of_time(), HOUR + 10


def daemonset_ignores_deleted_node(miss):
    story = daemon_set(Story(), 2)
    story.at(10).remove("n0")
    if miss.duration or miss.time:
        story.at(60).remove("ds-0")
    if miss.time:
        honest(story, "ds").at(HOUR).unready("ds-1")
    return story, story.t + 30


def budget_misses_shared_pod(miss):
    story = Story()
    story.pod("shared", None, labels={"app": "x", "also": "y"})
    story.pod("own", None)
    story.workload(PodDisruptionBudget, "pdb", min_available=0)
    other = (o.Requirement("also", "Exists"),)
    story.workload(PodDisruptionBudget, "other", min_available=0, selector=other)
    honest(story, "pdb", "other").at(10).ready("shared")
    honest(story, "other")
    if miss.duration:
        story.at(30).change("own", restarts=1)
    if miss.time:
        honest(story.at(30), "pdb").at(HOUR).ready("own")
    return story, story.t + 30


def job_forgets_deleted_pods(miss):
    story = Story("1.24.3")
    story.workload(Job, "job", replicas=1, completions=9, status={})
    for name in "ab":
        story.pod(name, "job", phase="Succeeded")
    story.spec("job", replicas=0)
    story.status("job", succeeded=2)
    story.at(10).remove("a")
    # The loss is for good, so these have the error begin before its cause, and outgrow it.
    story.at(5 if miss.time else 10.5).status("job", succeeded=1)
    if miss.duration:
        story.at(HOUR).status("job", succeeded=0)
    return story.in_order_of_time(), HOUR + 20


def job_drops_success(miss):
    story = job(Story(), 2)
    story.at(5).change("job-0", phase="Succeeded", ready=False)
    story.status("job", active=1, ready=1) if miss.time else None
    # The loss is for good, so these have the Job shrink long after the success, and lose another.
    story.at(HOUR if miss.time else 5.5).spec("job", suspended=True)
    for name in ("job-0", "job-1"):
        story.terminate(name, finalizers=())
        story.remove(name)
    story.status("job", active=0, ready=0, Suspended=1)
    if miss.duration:
        story.at(HOUR).pod("late", "job", finalizers=TRACKED)
        story.change("late", phase="Succeeded")
    return story, HOUR + 20


def job_suspended_never_completes(miss):
    story = Story("1.33.2")
    story.workload(Job, "job", completions=0, suspended=not miss.size, status={})
    if miss.time or miss.duration:
        story.at(20).spec("job", suspended=False)
        story.status("job", Complete=1) if miss.time else None
    if miss.time:
        story.at(HOUR).workload(Job, "later", completions=0, status={})
    return story, HOUR + 30


def job_deadline_lost(miss):
    story = job(Story("1.22.4"), 1, deadline=EPOCH + 20)
    restart = HOUR if miss.time else 10
    if not miss.size:
        story.add(r.Action(restart, "restart", r.CONTROLLER_MANAGER))
    if miss.duration:
        story.at(40).change("job-0", restarts=1)
    return story, HOUR + 30


def quota_charges_failed_creates(miss):
    story = stateful_set(Story(), 1)
    story.new(ResourceQuota, "cap", status={"used.pods": 1}, **pod_limit(3))
    story.at(10).change("web-0", labels={}, owners=())
    honest(story, "web")
    if miss.time:
        story.at(20).spec("web", replicas=0)
        honest(story, "web").at(HOUR)
    story.status("cap", **{"used.pods": 2})
    return story, story.t + (400 if miss.duration else 60)


def budget_gives_up_on_bare_pod(miss):
    story = Story("1.21.2")
    story.workload(ReplicaSet, "rs", replicas=1)
    story.pod("p", "rs", ready=True)
    any_app = (o.Requirement("app", "Exists"),)
    story.workload(PodDisruptionBudget, "pdb", max_unavailable=1, selector=any_app)
    honest(story, "rs", "pdb").at(10).pod("bare", None, labels={"app": "bare"})
    story.status("pdb", disruptionsAllowed=0)
    if miss.duration or miss.time:
        story.at(30).remove("bare")
    if miss.time:
        honest(story, "pdb").at(HOUR).status("pdb", disruptionsAllowed=0)
    return story, story.t + 30


def quota_recount_misses_new_pod(miss):
    story, hard = Story(), {"pods": "9"}
    story.pod("old", None)
    story.pod("done", None)
    story.new(ResourceQuota, "cap", hard=hard, enforced=hard, status={"used.pods": 2})
    story.at(10).status("cap", **{"used.pods": 3})
    story.pod("new", None)
    story.at(story.t + HOUR * miss.time).remove("done")
    story.status("cap", **{"used.pods": 1})
    return story, story.t + (400 if miss.duration else 60)


def quota_misses_end_during_first_count(miss):
    story, hard = Story(), {"pods": "9"}
    story.pod("stays", None)
    story.pod("goes", None)
    story.at(10).new(ResourceQuota, "cap", hard=hard)
    story.change("cap", enforced=hard, status={"used.pods": 2 + miss.size})
    story.at(story.t + 5 * miss.time).remove("goes")
    return story, story.t + (400 if miss.duration else 60)


def statefulset_omits_own_creates(miss):
    story = Story(extra_rules=("own-creates",))
    stateful_set(stateful_set(story, 1, ordered=False), 1, "other")
    story.at(10).spec("web", replicas=2)
    story.pod("web-1", "web", revision="r1")
    if miss.time or miss.duration:  # a write has already left it out once
        story.status("web", updatedReplicas=2)
        story.at(story.t + (2 if miss.time else 0))
    story.status("web", observedGeneration=2, replicas=1 - miss.size)
    if miss.object:  # a ReplicaSet's first write does the same, and its later ones may not
        story.at(story.t).status("other", replicas=0)
    story.at(story.t + (20 if miss.duration else 0.1))
    return honest(story, "web"), story.t + 5


def statefulset_on_delete_revision(miss):
    story = stateful_set(Story(), 1, strategy="RollingUpdate" if miss.object else "OnDelete")
    story.at(5).spec("web", template="t2")
    story.change("web", update_revision=(new := revision(story, "web", "t2")))
    story.add(r.Action(story.t, "delete", story.subject("web-0")))
    story.remove("web-0")
    story.pod("web-0", "web", ready=True, revision=new)
    honest(story, "web")
    if miss.size:  # it names a revision that was never current
        story.at(20).change("web", current_revision=revision(story, "web", "t0"))
    if miss.duration or miss.time:
        story.at(20).spec("web", strategy="RollingUpdate")
        story.change("web", current_revision=new) if miss.time else None
        honest(story, "web")
    if miss.time:
        honest(story.at(HOUR), "web").change("web", current_revision="r1")
    return story, story.t + 30


def statefulset_forgets_first_revision(miss):
    story = Story()
    for name in ("web", "other"):
        stateful_set(story, 1, name, partition=1, current_revision="", update_revision="")
    name = "other" if miss.object else "web"
    if miss.object:  # its first status came before the update
        story.change(name, current_revision="other-r1", update_revision="other-r1")
    story.at(1.1).spec(name, template="t2")
    new = revision(story, name, "t2")
    if miss.time:  # its first status is right
        status = members(1, updatedReplicas=0, observedGeneration=2)
        story.change(name, current_revision="r1", update_revision=new, status=status)
        story.at(HOUR)
    current = revision(story, name, "t0") if miss.size else new
    status = members(1, currentReplicas=0, updatedReplicas=0, observedGeneration=2)
    story.change(name, current_revision=current, update_revision=new, status=status)
    if miss.duration:  # the next update is called complete as well
        story.at(20).spec(name, template="t3")
        last = revision(story, name, "t3")
        status = status | {"observedGeneration": 3}
        story.change(name, current_revision=last, update_revision=last, status=status)
    return story, story.t + 30


def statefulset_parallel_skips_min_ready(miss):
    story = Story("1.33.4")
    stateful_set(story, 0, replicas=3, ordered=False, min_ready=10)
    stateful_set(story, 0, "other")
    for ordinal in range(3):
        old_pod(story, f"web-{ordinal}", "web", revision="r1")
    honest(story, "web").at(20).scale("web", 4)
    story.pod("web-3", "web", ready=True, revision="r1")
    honest(story, "web")
    if miss.time:
        honest(story.at(30.5), "web").at(HOUR)
    what = "a second old pod gone before the first new one is available"
    for _ in range(1 + miss.size):
        never(story, "other" if miss.object else "web", what, story.t + 1, story.t + 2)
    return story, story.t + 3


def _partition_forgotten(miss, version, left):
    """The pod below the partition goes. The one above it is up to date, or is scaled away too."""
    story = Story(version)
    for name in ("web", "other"):
        stateful_set(story, 2, name)
        new = set_stories.update(story, name, partition=1)
        story.remove(f"{name}-1")
        story.pod(f"{name}-1", name, ready=True, revision=new)
        honest(story, name)
    story.at(10)
    for name in ("web", "other"):
        story.spec(name, replicas=2 if left else 0)
        for ordinal in range(2 - left):
            set_stories.delete(story, f"{name}-{ordinal}")
        honest(story, name)
    if not miss.size:
        set_stories.complete(story, "web")
    if miss.time:
        story.at(12).change("web", current_revision="r1")
        honest(story, "web").at(HOUR)
    name = "other" if miss.object else "web"
    story.spec(name, replicas=2)
    story.pod(f"{name}-0", name, ready=True, revision=f"{name}-t2")
    return honest(story, name), story.t + 1


daemonset_ignores_removed_taint = set_stories.daemonset_ignores_removed_taint
daemonset_waits_for_dead_node = set_stories.daemonset_waits_for_dead_node
statefulset_completes_before_available = set_stories.statefulset_completes_before_available
statefulset_completes_with_pods_missing = set_stories.statefulset_completes_with_pods_missing
statefulset_ignores_changed_child = set_stories.statefulset_ignores_changed_child
statefulset_never_remakes_claim = set_stories.statefulset_never_remakes_claim
statefulset_partition_counts_from_start = set_stories.statefulset_partition_counts_from_start


def statefulset_partition_crossed(miss):
    return _partition_forgotten(miss, "1.25.3", left=1)


def statefulset_zero_forgets_partition(miss):
    return _partition_forgotten(miss, "1.34.3", left=0)


def statefulset_quota_blocks_scale_down(miss):
    story = stateful_set(stateful_set(Story(), 3, ordered=False), 1, "other")
    story.add(r.Action(5, "delete", story.subject("web-0")))
    story.at(5).remove("web-0")
    story.spec("web", replicas=3 if miss.size else 2)  # with no surplus pod, nothing is blocked
    honest(story, "web").refuse("web", message="exceeded quota")
    since = HOUR if miss.time else 5
    # Then the only step that it owes is the create, once its refusal is no longer news.
    waited = HOUR if miss.duration else 45 if miss.size else 12
    story.at(since + waited).give_up("other" if miss.object else "web", since)
    return story, story.t


def statefulset_stuck_on_new_claim(miss):
    story = Story()
    for name in ("web", "other"):
        stateful_set(story, 1, name, claims=("data",))
        story.change(f"{name}-0", claimed=() if name == "web" and not miss.size else ("data",))
    if miss.time or miss.duration:  # the pod is replaced by one that has the volume
        story.at(30).change("web-0", claimed=("data",))
    stuck = "other" if miss.object else "web"
    story.at(HOUR if miss.time else 5).spec(stuck, template="t2")
    story.new(o.ControllerRevision, "next", stuck, template="t2")
    story.change(stuck, update_revision="next")
    honest(story, stuck)
    if not (miss.size or miss.time or miss.duration):  # which is no obstacle of anybody's making
        about = o.Owner("StatefulSet", "web", story.objects["web"].uid)
        story.new(o.Event, "refused", about=about, reason="FailedUpdate")
    return story.in_order_of_time(), story.t + (HOUR if miss.duration else 20)


def _young_surplus(version):
    story = stateful_set(stateful_set(Story(version), 0, replicas=2, min_ready=10), 0, "other")
    old_pod(story, "web-0", "web", revision="r1")
    honest(story, "web").at(5).pod("web-1", "web", ready=True, revision="r1")
    honest(story, "web").at(6).spec("web", replicas=1)
    return honest(story, "web")


def statefulset_scale_down_crashes(miss):
    story = _young_surplus("1.23.6")
    story.add(r.Action(6, "scale", story.subject("other" if miss.object else "web")))
    if miss.time:
        honest(story.at(15.5), "web").at(HOUR)
    for _ in range(1 + miss.size):
        story.add(r.Crash(story.t + 0.1, True, "panic: nil pointer\nstatefulset"))
    return story, story.t + 0.1


def statefulset_scale_down_waits(miss):
    story = _young_surplus("1.33.4")
    if miss.size:  # the pod is available and counted, and still stays
        honest(story.at(15.5), "web")
    if miss.duration or miss.time:
        story.at(30).change("web-0", labels=story.objects["web-0"].labels | {"woken": "yes"})
    if miss.time:
        honest(story, "web")
    since = HOUR if miss.time else 6
    story.at(since + (60 if miss.duration else 22)).give_up(
        "other" if miss.object else "web", since
    )
    return story, story.t


def deployment_recreate_called_complete(miss):
    story = derived.complete_deployment(
        Story(), strategy="RollingUpdate" if miss.object else "Recreate"
    )
    story.at(5).spec("api", template="t2")
    story.spec("old", replicas=0)
    story.terminate("old-0")
    derived.counts_of(story, "old", "api")
    if miss.size:
        story.status("api", readyReplicas=1)
    if miss.duration or miss.time:  # its new ReplicaSet should have reset the reason
        story.at(10 if miss.duration else HOUR).workload(
            ReplicaSet, "new", owner="api", template="t2"
        )
        story.status("api", Progressing=int(miss.duration))
    return story, story.t + 20


def deployment_rollback_called_complete(miss):
    story = derived.complete_deployment(Story())
    if not miss.object:
        story.workload(ReplicaSet, "earlier", owner="api", template="t0")
    story.at(5).spec("api", template="t0")
    if miss.object:  # it is no rollback, since the ReplicaSet is new
        story.workload(ReplicaSet, "earlier", owner="api", template="t0")
    story.scale("earlier", 1)
    story.refuse("earlier")
    story.status("earlier", ReplicaFailure=1)
    story.status("api", ReplicaFailure=1)
    derived.counts_of(story, "api")
    if miss.size:
        story.status("api", updatedReplicas=1)
    if miss.duration or miss.time:  # a pod comes, which is progress
        story.at(10 if miss.duration else 500).pod("earlier-0", "earlier")
        for name in ("earlier", "api"):
            story.status(name, ReplicaFailure=0)
        derived.counts_of(story, "earlier", "api")
    return story, story.t + 20


def deployment_scaling_has_no_deadline(miss):
    story = derived.complete_deployment(Story(), pods=0, deadline=5)
    story.at(5).spec("api", replicas=1)
    story.spec("old", replicas=1)
    story.pod("old-0", "old")
    derived.counts_of(story, "old", "api")
    if miss.size:
        story.status("api", availableReplicas=1)
    if miss.object:  # one that does not rest on a complete rollout
        derived.progressing(story, "api", "ReplicaSetUpdated")
    if miss.duration or miss.time:  # a real rollout follows
        story.at(20 if miss.duration else HOUR).spec("api", template="t2")
        story.workload(ReplicaSet, "new", owner="api", template="t2")
        derived.counts_of(story, "api")
        derived.progressing(story, "api", "NewReplicaSetCreated")
    return story, story.t + 30


def endpoints_miss_a_quick_change(miss):
    story = derived.service(Story("1.29.4"), "a", "b")
    story.at(10).unready("a")
    derived.listing(story, "endpoints", ready=[] if miss.size else ["b"], unready=["a"])
    if miss.time:
        derived.listing(story, "slice", ready=["b"], unready=["a"]).at(HOUR)
    story.ready("a")
    derived.listing(story, "slice", *((["b"], ["a"]) if miss.object else (["a", "b"],)))
    if miss.duration:  # another change wakes the controller, in vain
        story.at(20).pod("c", None)
    return story, story.t + 20


def cronjob_never_notes_success(miss):
    story = derived.cron_job(Story("1.21.2"))
    name = derived.job_of(story.at(5), minute=0)
    story.status("tick", lastScheduleTime=EPOCH, active=1)
    _cron_job_succeeds(story.at(8), name)
    story.status("tick", active=0)
    if miss.size or miss.duration or miss.time:  # it does set the field, and sets it wrong
        story.at(HOUR if miss.time else 9).status("tick", lastSuccessfulTime=EPOCH - 60)
    if miss.object:
        story.status("tick", lastScheduleTime=0)
    return story, story.t + 20


def cronjob_omits_manual_job(miss):
    story = derived.cron_job(Story())
    derived.job_of(story.at(5), **({"minute": 0} if miss.object else {"name": "by-hand"}))
    if miss.duration or miss.time:  # it has gone, and one of the controller's own is left out
        story.at(20 if miss.duration else HOUR).remove("by-hand")
    if miss.size or miss.duration or miss.time:
        derived.job_of(story, minute=0)
    if miss.size or miss.duration or miss.time or miss.object:
        story.status("tick", lastScheduleTime=EPOCH)
    return story, story.t + 20


def quota_misses_change_of_scope(miss):
    story = Story("1.29.4")
    story.pod("p", None, cost=derived.costing(100, "NotTerminating"))
    derived.scoped_quota(story, "lasting", "NotTerminating", 100)
    derived.scoped_quota(story, "other", "BestEffort", 0)
    story.at(10).change("p", cost=derived.costing(100, "Terminating"))
    if miss.size:
        story.status("lasting", **{"used.requests.cpu": 101})
    if miss.object:
        story.status("other", **{"used.requests.cpu": 100})
    if miss.time:
        story.status("lasting", **{"used.requests.cpu": 0})
        story.at(HOUR).status("lasting", **{"used.requests.cpu": 100})
    return story, story.t + (400 if miss.duration else 20)


def _ready_on(states, miss):
    """A pod stays Ready while its node goes through these states, 20 s apart."""
    story = Story()
    for node in ("n", "other"):
        story.new(o.Node, node, ready="True")
    story.pod("p", None, ready=True, node="other" if miss.object else "n")
    for state in states:
        story.at(story.t + 20).change("n", ready=state)
    if miss.object:
        story.change("other", ready="Unknown")
    if miss.size or miss.duration or miss.time:  # it comes back, and then goes straight to Unknown
        story.at(story.t + 20).change("n", ready="True")
        story.at(story.t + (HOUR if miss.time else 1)).change("n", ready="Unknown")
    return story, story.t + 20


def pod_ready_on_unready_node(miss):
    return _ready_on(["False"], miss)


def pod_ready_on_lost_node(miss):
    return _ready_on(["False", "Unknown"], miss)


def _broken_pod(miss, **fields):
    """An update's first pod never turns Ready, and the template is put back."""
    story = Story()
    gates = {"MaxUnavailableStatefulSet": "max_unavailable" in fields}
    cluster = replace(story.header.cluster, feature_gates=gates)
    story.header = replace(story.header, cluster=cluster)
    stateful_set(stateful_set(story, 2, **fields), 1, "other")
    story.at(5).spec("web", template="t2")
    story.new(o.ControllerRevision, "r2", "web", template="t2")
    story.remove("web-1")
    story.pod("web-1", "web", revision="r2", phase="Running")
    story.spec("web", template="t1")
    honest(story, "web")
    if miss.size:  # it was Ready after all, so there is nothing to wait for
        story.at(6).ready("web-1")
    if miss.duration or miss.time:  # it is deleted by hand, and then not made again
        story.at(HOUR if miss.time else 30).add(r.Action(story.t, "delete", story.subject("web-1")))
        story.remove("web-1")
    if miss.object:
        story.remove("other-0")
    return honest(story, "web", "other"), story.t + 20


def statefulset_waits_for_broken_pod(miss):
    return _broken_pod(miss)


def statefulset_parallel_waits_for_broken_pod(miss):
    return _broken_pod(miss, ordered=False, max_unavailable=1)


def statefulset_parallel_ignores_unready_pod(miss):
    story = stateful_set(Story(), 3, ordered=bool(miss.object))
    story.at(5).unready("web-2" if miss.object else "web-0")
    story.spec("web", template="t2")
    story.new(o.ControllerRevision, "r2", "web", template="t2")
    story.change("web", update_revision="r2")
    honest(story, "web").at(10)
    if not miss.object:
        story.terminate("web-2", ready=False)
    if miss.size or miss.duration or miss.time or miss.object:  # one goes whose turn it is not
        honest(story, "web").at(HOUR if miss.time else 20).terminate("web-1", ready=False)
    return honest(story, "web"), story.t + 5


def quota_room_goes_unnoticed(miss):
    story = Story()
    full = {"hard": {"pods": "0"}, "enforced": {"pods": "0"}, "used": {"pods": "0"}}
    story.new(ResourceQuota, "cap", status={"used.pods": 0}, **full)
    story.workload(ReplicaSet, "rs", replicas=1)
    message = "exceeded quota: cap, requested: pods=1, used: pods=0, limited: pods=0"
    for t in (2, 4, 6, 11, 22):
        story.at(t).refuse("rs", message=message)
        story.status("rs", ReplicaFailure=1)
    story.at(24).change("cap", hard={"pods": "9"}, enforced={"pods": "9"})
    if miss.object:
        story.workload(ReplicaSet, "other", replicas=1)
    if miss.size or miss.time:  # the retry comes, and the next pod is never asked for
        story.at(40).pod("p0", "rs")
        story.status("rs", ReplicaFailure=0)
        story.status("cap", **{"used.pods": 1})
        honest(story, "rs").at(HOUR if miss.time else 45).spec("rs", replicas=2)
        honest(story, "rs")
    return story, story.t + (HOUR if miss.duration else 18)


def orphan_deletion_takes_new_dependents(miss):
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=2)
    story.pod("early", "rs") if miss.size or miss.object else story.pod("early", None, labels={})
    honest(story, "rs").at(10).pod("p", "rs")
    honest(story, "rs").at(HOUR if miss.time or miss.duration else story.t)
    story.terminate("rs", finalizers=("orphan",))
    story.remove("rs")
    story.remove("p")
    return story, story.t + 5


def statefulset_takes_controlled_claim(miss):
    story = Story("1.29.4")
    story.workload(ReplicaSet, "holder")
    policy = () if miss.object else ("whenDeleted",)
    stateful_set(story, 1, claims=("data",), deletes_claims=policy)
    holder = story.new(o.PersistentVolumeClaim, "data-web-0", "holder").owners
    both = (*holder, o.Owner("StatefulSet", "web", story.objects["web"].uid))
    if miss.time:  # long after it has stopped deleting its claims
        story.spec("web", deletes_claims=())
        honest(story, "web").at(HOUR)
    for _ in range(3 if miss.size or miss.duration else 1):
        story.change("data-web-0", owners=holder)
        story.change("data-web-0", owners=both)
    return story, story.t + 5


def statefulset_upgrade_makes_revision(miss):
    return _revised_by_an_upgrade(miss, stateful_set)


def daemonset_upgrade_makes_revision(miss):
    return _revised_by_an_upgrade(miss, daemon_set)


def _revised_by_an_upgrade(miss, make):
    story = make(Story("1.33.4"), 1, "web")
    if miss.object:  # one that is made afterwards has no old revision
        story.at(20).add(r.Upgrade(20, "1.34.0"))
        make(story.at(30), 1, "new").at(40)
        story.new(o.ControllerRevision, "again", "new", template="t1")
        return story, 50
    story.at(HOUR).add(r.Upgrade(HOUR, "1.34.0"))
    for number in range(2 if miss.size or miss.duration else 1):
        story.at(20 if miss.time else HOUR + 5)
        story.new(o.ControllerRevision, f"again-{number}", "web", template="t1")
    return story.in_order_of_time(), HOUR + 10


def _one_too_many(story, miss, name, field, over):
    """The count is higher still, or stays so once its cause is over, or another has it."""
    said = story.objects[name].reported(field)
    if miss.size:
        story.status(name, **{field: said + 1})
    if miss.object:
        story.workload(type(story.objects[name]), "other")
        honest(story, "other").status("other", **{field: 1})
    if miss.duration or miss.time:
        story.at(story.t + 10)
        over()
        honest(story, name).at(HOUR if miss.time else story.t).status(name, **{field: said})
    return story, story.t + 10


def statefulset_ready_while_stopping(miss):
    story = stateful_set(Story(), 2)
    story.at(5).add(r.Action(5, "delete", story.subject("web-1")))
    story.terminate("web-1")
    honest(story, "web")
    return _one_too_many(story, miss, "web", "readyReplicas", lambda: story.remove("web-1"))


def availability_trusts_node_clock(miss):
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=1, min_ready=40)
    story.pod("p", "rs")
    honest(story, "rs").at(5).change("p", phase="Running", ready=True, ready_since=EPOCH - 55)
    honest(story, "rs")
    return _one_too_many(story, miss, "rs", "availableReplicas", lambda: story.unready("p"))


def deployment_surge_omits_stopping_pods(miss):
    story = Story()
    limits = {"strategy": "RollingUpdate", "max_surge": 0, "max_unavailable": 1}
    story.workload(Deployment, "d", replicas=1, template="t2", **limits)
    story.workload(ReplicaSet, "old", owner="d")
    story.pod("stopping", "old", deleting=True)
    story.workload(ReplicaSet, "new", owner="d", replicas=1, template="t2")
    story.pod("p", "new")
    honest(story, "old", "new", "d").at(5)
    if miss.size or miss.duration or miss.time or miss.object:  # a pod too many is wanted
        story.at(HOUR if miss.time else 10).spec("old" if miss.object else "new", replicas=2)
    return honest(story, "old", "new", "d"), story.t + 10


def _served(version, *pods):
    """A Service at rest, 10 s in."""
    return derived.service(Story(version), *pods).at(10)


def endpoints_outlive_selector(miss):
    story = _served("1.34.3", "a")
    story.change("front", selector=NOTHING)
    story.at(12).remove("a")
    if miss.size or miss.time:  # its controller goes on adding pods
        story.at(HOUR if miss.time else 20).pod("b", None, ready=True, families=("IPv4",))
        derived.listing(story, "slice", ready=["a", "b"])
    if miss.object or miss.duration:  # it has a selector again, and the old pod stays
        story.at(HOUR if miss.duration else 20).change("front", selector=SELECTOR)
    return story, story.t + 20


def endpoints_keep_an_edit(miss):
    story = _served("1.34.3", "a", "b")
    story.change("endpoints", edited=True, pods={ADDRESSES: ("",), NOT_READY: ()})
    if miss.size or miss.time:  # the controller's own write is wrong
        story.at(HOUR if miss.time else 12)
        story.change("endpoints", edited=False, pods={ADDRESSES: (), NOT_READY: ()})
    if miss.duration:
        story.at(20).change("front", labels={})
    if miss.object:
        derived.listing(story, "slice", ready=["a"])
    return story, story.t + 20


def endpoints_keep_wrong_node(miss):
    story = derived.service(Story("1.21.2"), "a", "b")
    story.change("a", node="n1", addresses=("ip",))

    def listed(name, node, hostname=""):
        subset = Subset((), ((story.objects["a"].uid, "ip"),), ((node, "", hostname),))
        story.change(name, subsets=(subset,))

    target = "endpoints" if miss.object else "slice"
    listed(target, "n1")
    story.at(10)
    listed(target, "elsewhere", "other" if miss.size else "")
    if miss.time or miss.duration:  # its controller writes the endpoint again, and keeps the node
        story.at(HOUR if miss.time else 20).unready("a")
        for name in ("slice", "endpoints"):
            derived.listing(story, name, ready=["b"], unready=["a"])
    return story, story.t + 20


def _without_a_sidecars_port(version, wrong_list, miss):
    ports = (("plain", 80), ("proxy", "proxy/TCP"))
    story = derived.service(Story(version), ports=ports, targets=("", "proxy/TCP"))

    def start(name, **fields):
        numbers = (("proxy/TCP", 8443),)
        address = {"families": ("IPv4",), "addresses": ("ip",), "node": "node"}
        story.pod(name, None, ready=True, port_numbers=numbers, **address | fields)
        for part in ("endpoints", "slice"):
            listed = (("plain", 81 if miss.size else 80), ("proxy", 8443))
            listed = listed[:1] if part == wrong_list or miss.object else listed
            derived.listing(story, part, ready=[name])
            story.change(part, subsets=(Subset(listed, ((story.objects[name].uid, "ip"),)),))

    start("a")
    if miss.time or miss.duration:  # its successor has the port in an ordinary container
        story.at(HOUR if miss.time else 20).remove("a")
        start("b", ports=("proxy/TCP",))
    return story, story.t + 20


def endpoints_omit_sidecar_port(miss):
    story, end = _without_a_sidecars_port("1.31.4", "endpoints", miss)
    if miss.object:  # the slices' bug is in every release that has this one
        derived.listing(story, "slice")
    return story, end


def slices_omit_sidecar_port(miss):
    return _without_a_sidecars_port("1.32.3", "slice", miss)


def endpoints_frozen_by_held_slice(miss):
    story = _served("1.21.2", "a")
    held = {"service": "front", "pods": story.objects["slice"].pods, "deleting": True}
    story.new(EndpointSlice, "held", **held)
    if miss.time or miss.duration:
        story.at(15).remove("held")
    story.at(HOUR if miss.time else 20).unready("a")
    if not miss.object:
        derived.listing(story, "endpoints", unready=["a"])
    if miss.size:  # it is not frozen, and writes something else that is wrong
        derived.listing(story, "slice")
    return story, story.t + 20


def endpoints_frozen_by_relabelled_slice(miss):
    story = _served("1.34.3", "a")
    story.change("slice", service="other")
    if miss.size:  # it is not frozen, and makes a slice that leaves the pod out
        empty = dict.fromkeys(story.objects["slice"].pods, ())
        story.at(20).new(EndpointSlice, "next", service="front", pods=empty)
    if miss.duration or miss.time:  # the label comes back, and it still does not follow its pod
        story.at(20).change("slice", service="front")
        story.at(HOUR if miss.time else 21).unready("a")
        derived.listing(story, "endpoints", unready=["a"])
    if miss.object:
        story.remove("endpoints")
    return story, story.t + 20


def endpoints_slice_not_restored(miss):
    story = _served("1.17.2", "a")
    story.remove("slice")
    if miss.size or miss.duration or miss.time:  # it is woken, in vain
        story.at(HOUR if miss.time else 25).change("front", labels={})
    if miss.object:
        story.remove("endpoints")
    return story, story.t + 20


def endpoints_frozen_when_cut_off(miss):
    names = [f"p{index}" for index in range(999 if miss.size else 1001)]
    story = _served("1.30.3", *names)
    derived.listing(story.at(story.t - 5), "endpoints", ready=names[:1000]).at(20)
    for name in names[-3:]:
        story.remove(name)
    if not miss.object:
        derived.listing(story, "slice", ready=names[:-3])
    if miss.duration or miss.time:  # it is written again, and is still wrong
        derived.listing(story.at(HOUR if miss.time else 30), "endpoints", ready=names[:-2])
    return story, story.t + 20


def _with_a_finished_pod(version, miss, fails_at_once=False):
    story = _served(version, "a", "b")
    story.change("a", ready=False, phase="Failed" if fails_at_once else "Running")
    for name in ("endpoints", "slice"):
        derived.listing(story, name, ready=["b"], unready=["a"])
    story.at(15).change("a", phase="Failed")
    if miss.size:  # it even gets traffic
        derived.listing(story, "endpoints", ready=["a", "b"])
    if miss.object:
        story.remove("b")
    if miss.time:
        story.at(HOUR).remove("a")
    return story


def endpoints_list_finished_pod(miss):
    story = _with_a_finished_pod("1.21.2", miss, fails_at_once=True)
    if miss.duration:
        story.at(30).remove("a")
    return story, story.t + 20


def endpoints_miss_end_of_unready_pod(miss):
    story = _with_a_finished_pod("1.34.3", miss)
    if miss.duration:  # they are woken, in vain
        story.at(30).change("front", labels={})
    return story, story.t + 20


def quota_counts_finished_pods(miss):
    story = Story()
    story.pod("p", None)
    story.new(ResourceQuota, "cap", status={"used.count/pods": 1, "used.pods": 1})
    story.at(10).change("p", phase="Succeeded")
    story.status("cap", **{"used.pods": int(miss.object), "used.count/pods": 1 + miss.size})
    if miss.time:
        story.at(HOUR).remove("p")
    return story, story.t + 20


# Jobs and CronJobs that lose track of their time, their pods or their Jobs.


def _ends(story, pod, phase):
    """A Job's pod ends, and its controller lets go of it."""
    story.change(pod, phase=phase, ready=False)
    story.change(pod, finalizers=())


def job_backoff_cut_short(miss):
    story = job(job(Story("1.24.3"), 1), 1, "other")
    _ends(story.at(5), "job-0", "Failed")
    story.pod("job-1", "job", ready=True, finalizers=TRACKED)
    honest(story, "job")
    if miss.size or miss.time or miss.object:  # it is no excuse for a pod that has no room
        name = "other" if miss.object else "job"
        story.at(HOUR if miss.time else 6).pod("extra", name, finalizers=TRACKED)
    return story, story.t + 5


def job_fails_on_resume(miss):
    started = {"startTime": EPOCH + 1}
    limit = 100 if miss.size else 10
    spec = {"time_limit": limit, "deadline": EPOCH + 1 + limit, "status": started}
    story = job(job(Story(), 0, **spec), 0, "other")
    story.status("job", **started)
    story.at(3).spec("job", suspended=True)
    story.status("job", Suspended=1)
    story.at(20).spec("job", suspended=False)
    if miss.time or miss.duration:  # it gets a new start time, and fails before that one's deadline
        story.change("job", deadline=EPOCH + 30, status={"startTime": EPOCH + 20})
        story.at(21 if miss.time else 25)
    story.status("other" if miss.object else "job", FailureTarget=1, Failed=1)
    return story, 60


def job_without_pods_never_starts(miss):
    story = Story("1.21.2")
    story.workload(Job, "job", status={"startTime": 0})
    if miss.size:
        story.status("job", startTime=EPOCH - 100)
    if miss.duration or miss.time or miss.object:  # a Job that has a pod has a status to write
        name = "other" if miss.object else "job"
        if miss.object:
            story.workload(Job, name, status={"startTime": 0})
        story.at(HOUR if miss.time else 20).spec(name, replicas=1)
        story.pod("p", name)
        story.status(name, active=1)
    return story, story.t + 30


def job_limit_counts_syncs(miss):
    """With a limit of 3, four pods fail. Only if they do so together does the bug explain it."""
    story = job(job(Story("1.18.8"), 4, backoff_limit=3), 1, "other", backoff_limit=0)
    story.spec("job", replicas=0)
    for index in range(4):
        _ends(story.at(story.t + miss.size / 10), f"job-{index}", "Failed")
        if miss.size or index == 3:
            story.status("job", active=3 - index, ready=3 - index, failed=index + 1)
    for index in range(3 if miss.duration or miss.time else 0):
        story.at(story.t + (HOUR if miss.time else 1))
        story.pod(f"late-{index}", None, phase="Failed")
        story.change(f"late-{index}", owners=story.objects["job-0"].owners)
        story.status("job", failed=5 + index)
    if miss.object:
        _ends(story, "other-0", "Failed")
        story.status("other", active=0, ready=0, failed=1)
    return story, story.t + 30


def job_finalizer_not_retried(miss):
    story = job(job(Story(audited=True), 1, awaits_failure=True), 1, "other", awaits_failure=True)
    for name in ("job", "other"):
        story.at(5).terminate(f"{name}-0")
        honest(story, name)
    if not miss.size:
        story.add(r.Refused(10.01, story.objects["job"].uid, "update"))
    story.at(HOUR if miss.time else 10).remove("job")
    if miss.object:
        story.remove("other")
    if miss.duration:
        story.at(60).change("job-0", phase="Failed")
    return story.in_order_of_time(), story.t + 60


def job_finalizer_left_on_orphan(miss):
    story = job(job(Story("1.23.5"), 1), 1, "other")
    story.at(5).terminate("job-0")
    story.at(HOUR if miss.time else 5.1).remove("job")
    if miss.size or miss.object:  # a pod that is deleted after its Job is seen to
        story.remove("other")
        story.at(story.t + 2).terminate("other-0")
    if miss.duration:
        story.at(60).change("job-0", phase="Failed")
    return story, story.t + 60


def job_stuck_on_changed_phase(miss):
    story = job(job(Story(), 1, completions=1), 1, "other", completions=1)
    story.at(5).change("job-0", phase="Succeeded", ready=False)
    story.at(6).status("job", active=0, ready=0, SuccessCriteriaMet=1)
    if not miss.size:
        story.at(HOUR if miss.time else 6.5).change("job-0", phase="Failed")
    if miss.duration:  # a status is accepted, so the finalizer can come off
        story.at(60).status("job", succeeded=1)
    if miss.object:
        story.change("other-0", phase="Succeeded", ready=False)
        story.status("other", active=0, ready=0, succeeded=1, Complete=1)
    return story, story.t + 60


def job_waits_for_namesakes_pod(miss):
    story = job(Story(), 1)
    story.at(20 if miss.size else 2).remove("job")
    story.remove("job-0")
    story.at(HOUR if miss.time else story.t)
    story.workload(Job, "other" if miss.object else "job", replicas=1, status={})
    if miss.duration:  # a sync after the expectations have expired
        story.at(400).change("job", labels={})
    return story, story.t + 60


def job_ends_without_new_pods(miss):
    story = job(job(Story("1.23.5"), 1, backoff_limit=0), 1, "other")
    story.at(10).spec("job", replicas=2)
    story.pod("new", "job", finalizers=TRACKED)
    if miss.time or miss.duration:  # it had long known of that pod
        story.status("job", active=2)
        story.at(HOUR if miss.time else 20)
    _ends(story, "job-0", "Failed")
    story.status("job", active=0, failed=1 + miss.size, Failed=1)
    if miss.object:
        story.status("other", active=0)
    return story, story.t + 30


def job_fails_despite_failed_delete(miss):
    story = Story("1.21.2", audited=True)
    for name in ("job", "other"):
        story.workload(Job, name, replicas=2, completions=9, backoff_limit=0, status={})
        for index in range(2):
            story.pod(f"{name}-{index}", name, ready=True)
        honest(story, name)
    story.add(r.Refused(20, story.objects["job"].uid, "delete"))
    failing = "other" if miss.object else "job"
    story.at(HOUR if miss.time else 20).change(f"{failing}-0", phase="Failed", ready=False)
    story.status(failing, active=0, failed=2 + miss.size, Failed=1)
    if miss.duration:  # its controller writes the status again
        story.at(60).status("job", woken=1)
    return story, story.t + 30


def job_unready_after_failed_delete(miss):
    story = job(job(Story(audited=True), 2), 1, "other")
    story.at(20).spec("job", replicas=1)
    story.add(r.Refused(20.01, story.objects["job"].uid, "delete"))
    story.at(HOUR if miss.time else 20.1)
    story.status("other" if miss.object else "job", ready=0 if miss.size or miss.object else 1)
    if miss.size:  # with one pod to delete, 1 is what it would have said
        return story, 21
    story.at(story.t + (600 if miss.duration else 1)).terminate("job-1", finalizers=())
    story.remove("job-1")
    story.status("job", active=1, ready=1)
    return story, story.t + 20


def _cron_job_succeeds(story, name):
    story.spec(name, replicas=1)
    story.pod(f"{name}-pod", name, phase="Succeeded")
    story.change(name, completed=EPOCH + int(story.t), status={"Complete": 1, "succeeded": 1})


def cronjob_forgets_job_when_suspended(miss):
    story = derived.cron_job(Story())
    if not miss.object:
        story.at(59.9).change("tick", suspended=True)
    name = derived.job_of(story.at(HOUR if miss.time else 60), minute=60 if miss.time else 1)
    story.spec(name, replicas=1)
    story.pod(f"{name}-pod", name, ready=True)
    honest(story, name)
    if miss.object:  # its pod ran already, so the status had had its time
        story.change("tick", suspended=True)
    if miss.size:
        derived.job_of(story.at(120), minute=2)
    if miss.duration:
        story.at(70).change("tick", suspended=False)
    return story, story.t + 20


def cronjob_loses_relabelled_jobs(miss):
    story = derived.cron_job(Story("1.23.5"))
    name = derived.job_of(story.at(5), minute=0)
    story.status("tick", lastScheduleTime=EPOCH, active=1 + miss.size)
    labels = {"app": "x" if miss.object else "y"}
    if not miss.time:
        story.change("tick", job_labels=labels)
    _cron_job_succeeds(story.at(8), name)
    if miss.time or miss.duration:
        story.at(HOUR).change("tick", job_labels=labels if miss.time else {})
    return story, story.t + 30


def cronjob_overlooks_success(miss):
    story = derived.cron_job(Story("1.24.3"))
    story.change("tick", history_limits={"Complete": int(miss.object)})
    name = derived.job_of(story.at(5), minute=0)
    story.status("tick", lastScheduleTime=EPOCH, active=1)
    _cron_job_succeeds(story.at(8), name)
    if not miss.object:
        story.remove(name)
        story.remove(f"{name}-pod")
    story.status("tick", active=0)
    if miss.size or miss.time:  # it does set the field, and sets it wrong
        story.at(HOUR if miss.time else 20).status("tick", lastSuccessfulTime=EPOCH - 60)
    if miss.duration:  # it also overlooks a Job that it keeps
        story.change("tick", history_limits={"Complete": 1})
        name = derived.job_of(story.at(61), minute=1)
        story.status("tick", lastScheduleTime=EPOCH + 60)
        _cron_job_succeeds(story, name)
    return story, story.t + 30
