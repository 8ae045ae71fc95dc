"""How far a known bug reaches. Just beyond that, the same symptom is a new finding."""

from podtruth.history import objects as o
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.resourcequota import ResourceQuota
from tests.story import EPOCH, Story, honest, old_pod, pod_limit, stateful_set
from tests.tolerances.tables import outcome, table

TRACKED = (o.JOB_TRACKING,)


def pod_ends_after_first_count(seconds, watched_for):
    story, hard = Story(), {"pods": "9"}
    story.pod("p", None)
    story.at(10).new(ResourceQuota, "cap", hard=hard)
    story.change("cap", enforced=hard, status={"used.pods": 1})
    story.at(10 + seconds).remove("p")
    return story.judge(10 + watched_for)


def _quota_beside_a_set(pods):
    story = stateful_set(Story(), pods)
    story.new(ResourceQuota, "cap", status={"used.pods": pods}, **pod_limit(99))
    return story.at(10)


def one_new_pod_is_overcharged_by(pods):
    story = _quota_beside_a_set(0)
    story.scale("web", 1)
    story.pod("web-0", "web", revision="r1")
    honest(story, "web").status("cap", **{"used.pods": 1 + pods})
    return story.judge(60)


def taken_name_is_charged(times):
    """A pod leaves its StatefulSet and keeps its name, and the charges follow at once."""
    story = _quota_beside_a_set(1)
    story.change("web-0", labels={}, owners=())
    story.status("cap", **{"used.pods": 1 + times})
    return honest(story, "web").judge(60)


def recreate_waits_for(seconds):
    story = Story()
    story.workload(Deployment, "d", replicas=1, strategy="Recreate")
    story.workload(ReplicaSet, "old", owner="d", replicas=1)
    old_pod(story, "p", "old")
    honest(story, "old", "d").at(5).spec("d", template="t2")
    story.spec("old", replicas=0)
    story.terminate("p")
    honest(story, "old", "d").at(10).change("p", phase="Failed", ready=False)
    return story.judge(10 + seconds)


def deployment_is_ignored_with_name_of(length):
    story = Story("1.33.4")
    story.workload(Deployment, "d" * length, strategy="RollingUpdate", status={})
    return story.judge(8)


def namesake_was_due_before_it_by(seconds):
    """A Job starts at about 10 s, and outlives its deadline."""
    story = Story("1.24.2")
    story.workload(Job, "job", replicas=0, completions=1, deadline=EPOCH + 10, status={})
    story.at(5).remove("job")
    story.at(10 + seconds)
    story.workload(Job, "job", replicas=0, completions=1, deadline=EPOCH + 20, status={})
    return story.judge(60)


def eighth_failure_is_counted_after(seconds):
    story = Story("1.25.3")
    story.workload(Job, "job", replicas=1, backoff_limit=99, status={})
    for index in range(8):
        story.pod(f"p{index}", "job", finalizers=TRACKED)
        honest(story, "job")
        story.at(2 + index).change(f"p{index}", phase="Failed")
    return honest(story.at(9 + seconds), "job").judge(story.t + 5)


def claim_is_taken(times):
    story = Story("1.29.4")
    story.workload(ReplicaSet, "holder")
    stateful_set(story, 1, claims=("data",), deletes_claims=("whenDeleted",))
    holder = story.new(o.PersistentVolumeClaim, "data-web-0", "holder").owners
    both = (*holder, o.Owner("StatefulSet", "web", story.objects["web"].uid))
    for _ in range(times):
        story.change("data-web-0", owners=holder)
        story.change("data-web-0", owners=both)
    return story.judge(6)


@table(
    (pod_ends_after_first_count, 0.9, 60, "known quota-misses-end-during-first-count"),
    (pod_ends_after_first_count, 1.1, 60, "fail stale"),
    (pod_ends_after_first_count, 0.5, 302.9, "known quota-misses-end-during-first-count"),
    (pod_ends_after_first_count, 0.5, 303.1, "fail stale"),
    (one_new_pod_is_overcharged_by, 3, "known quota-charges-failed-creates"),
    (one_new_pod_is_overcharged_by, 4, "fail invented stale"),
    (taken_name_is_charged, 3, "known quota-charges-failed-creates"),
    (taken_name_is_charged, 4, "fail invented stale"),
    (recreate_waits_for, 608.9, "known deployment-recreate-waits"),
    (recreate_waits_for, 609.1, "fail progress"),
    (deployment_is_ignored_with_name_of, 243, "known deployment-name-too-long"),
    (deployment_is_ignored_with_name_of, 242, "fail stale"),
    (namesake_was_due_before_it_by, 0.9, "known job-deadline-lost-to-namesake"),
    (namesake_was_due_before_it_by, 1.1, "fail stale"),
    (eighth_failure_is_counted_after, 363.9, "known job-ignores-backoff job-notes-failure-late"),
    (eighth_failure_is_counted_after, 364.1, "fail stale"),
    (claim_is_taken, 2, "known statefulset-takes-controlled-claim"),
    (claim_is_taken, 3, "fail retention"),
)
def test_excuses(story, arguments, expected):
    assert outcome(story(*arguments)) == expected
