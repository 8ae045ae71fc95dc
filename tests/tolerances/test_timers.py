"""The back-offs, periods and limits of single controllers."""

from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.replicaset import ReplicaSet
from tests import derived
from tests.custom.widgets import widget
from tests.story import EPOCH, Story, counted, daemon_set, honest
from tests.tolerances.tables import outcome, table

TRACKED = (o.JOB_TRACKING,)


def job_replaces_after(failures, seconds):
    """It has its back-off, 2 s of rounding, 1 s of batching and 9 s for the step."""
    story = Story()
    story.at(9.9).workload(Job, "job", replicas=failures, backoff_limit=99, status={})
    for index in range(failures):
        story.pod(f"p{index}", "job", finalizers=TRACKED)
    for index in range(failures):
        story.at(10).change(f"p{index}", phase="Failed")
        story.change(f"p{index}", finalizers=())
    return honest(story.in_order_of_time(), "job").judge(10 + seconds)


def job_backs_off_for(seconds):
    """It must wait for 10 s from a failure, less the rounding."""
    story = Story()
    story.workload(Job, "job", replicas=1, status={})
    story.pod("p0", "job", ready=True, finalizers=TRACKED)
    honest(story, "job").at(5).change("p0", phase="Failed", ready=False)
    story.change("p0", finalizers=())
    honest(story, "job").at(5 + seconds).pod("p1", "job", finalizers=TRACKED)
    return honest(story, "job").judge(30)


def daemon_set_replaces_after(failures, seconds):
    """The scenario waits for the pod, and gives up."""
    story = daemon_set(Story(), 1)
    story.at(10).change("ds-0", phase="Failed", ready=False)
    for index in range(1, failures):
        honest(story, "ds").at(story.t + (2 ** (index - 2) if index > 1 else 0))
        story.remove(f"ds-{index - 1}")
        story.pod(f"ds-{index}", "ds", node="n0", revision="ds-t1", phase="Failed")
    failed = story.t
    honest(story, "ds").at(failed + seconds).give_up("ds", since=failed)
    return story.judge(story.t)


def operator_resumes_after(seconds):
    story = widget({"readyReplicas": 1})
    story.pod("p", "w", ready=True)
    story.status("w", readyReplicas=1)
    story.add(r.Fault(10, 9, "kill", r.Subject(r.OPERATOR, "operator")))
    story.at(10 + seconds).give_up("w", since=10)
    return story.judge(story.t)


def new_kind_is_collected_at(t):
    """Its CRD was made at 0 s."""
    story = widget({"readyReplicas": 1}, served={"created": EPOCH})
    story.pod("p", "w", ready=True)
    story.status("w", readyReplicas=1)
    story.at(5).remove("w")
    story.at(t).remove("p")
    return story.judge(60)


def _lost_node(pods, ready):
    story = Story()
    story.new(o.Node, "node", ready="True")
    for index in range(pods):
        story.pod(f"p{index}", None, ready=ready, node="node")
    story.workload(ReplicaSet, "idle", selector=(o.Requirement("idle", "Exists"),))
    story.at(10).change("node", ready="Unknown")
    return story


def pods_are_marked_after(pods, seconds):
    """The node controller has 5 s to notice, and 0.1 s for each pod."""
    story = _lost_node(pods, ready=True).at(10 + seconds)
    for index in range(pods):
        story.unready(f"p{index}")
    return story.judge(60)


def node_follows_its_pod_after(seconds):
    story = _lost_node(1, ready=False)
    story.at(20).ready("p0")
    story.at(20 + seconds).change("node", ready="True")
    return story.judge(60)


def node_clock_is_behind_by(seconds):
    """The controller goes by the timestamp, and counts the pod at once."""
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=1, min_ready=8)
    story.pod("p", "rs")
    story.status("rs", **counted(1, ready=0))
    story.at(20 + seconds).change("p", phase="Running", ready=True, ready_since=EPOCH + 20)
    story.status("rs", **counted(1))
    return story.judge(60)


def progress_deadline_of_20_s(seconds):
    """A rollout makes its last progress at 20 s, and is called stuck so much later."""
    story = derived.complete_deployment(Story(), deadline=20)
    story.at(10).spec("api", template="t2")
    story.workload(ReplicaSet, "new", owner="api", template="t2", replicas=1)
    derived.counts_of(story, "api")
    derived.progressing(story, "api", "ReplicaSetUpdated")
    story.at(18).pod("new-0", "new")
    derived.counts_of(story, "new")
    derived.counts_of(story.at(20), "api")
    derived.progressing(story.at(20 + seconds), "api", "ProgressDeadlineExceeded")
    return story.judge(60)


def endpoints_omit_one_of(pods):
    names = [f"p{index}" for index in range(pods)]
    story = derived.service(Story(), *names)
    return derived.listing(story.at(10), "endpoints", ready=names[1:]).judge(30)


@table(
    (job_replaces_after, 1, 21.9, "pass"),
    (job_replaces_after, 1, 22.1, "fail progress"),
    (job_replaces_after, 8, 611.9, "pass"),
    (job_replaces_after, 8, 612.1, "fail progress"),
    (job_backs_off_for, 9.1, "pass"),
    (job_backs_off_for, 8.9, "fail backoff"),
    (daemon_set_replaces_after, 1, 3.9, "inconclusive progress_not_judged"),
    (daemon_set_replaces_after, 1, 4.1, "fail progress"),
    (daemon_set_replaces_after, 11, 902.9, "inconclusive progress_not_judged"),
    (daemon_set_replaces_after, 11, 903.1, "fail progress"),
    (operator_resumes_after, 17.9, "inconclusive progress_not_judged"),
    (operator_resumes_after, 18.1, "fail progress"),
    (new_kind_is_collected_at, 33.9, "pass"),
    (new_kind_is_collected_at, 34.1, "fail cascade"),
    (pods_are_marked_after, 1, 8, "pass"),
    (pods_are_marked_after, 1, 8.2, "fail node-ready"),
    (pods_are_marked_after, 20, 9.9, "pass"),
    (pods_are_marked_after, 20, 10.1, "fail node-ready"),
    (node_follows_its_pod_after, 13, "pass"),
    (node_follows_its_pod_after, 13.2, "fail node-ready"),
    # What lies beyond this one is by design, so it is a pitfall and no failure.
    (node_clock_is_behind_by, 9.9, "pass"),
    (node_clock_is_behind_by, 10.1, "pass availability-trusts-node-clock"),
    (progress_deadline_of_20_s, 23.9, "pass"),
    (progress_deadline_of_20_s, 24.1, "fail stale"),
    (progress_deadline_of_20_s, 15.1, "pass"),
    (progress_deadline_of_20_s, 14.9, "fail stale"),
    (endpoints_omit_one_of, 1001, "pass"),
    (endpoints_omit_one_of, 1000, "fail stale"),
)
def test_timers(story, arguments, expected):
    assert outcome(story(*arguments)) == expected
