"""A workload that stands still is a finding under a watch, unless something is in its way."""

import pytest

from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.resourcequota import ResourceQuota
from tests.story import Story, daemon_set, healthy_replica_set, honest, revision, stateful_set

QUOTA = "exceeded quota: cap, requested: requests.cpu=100m, used: requests.cpu=950m, limited: x=1"


def watched():
    return Story(passive=True)


def stalls(story, *names, end=60):
    return [f.message for f in honest(story, *names).findings(end, "progress")]


def replica_set():
    story = healthy_replica_set(watched())
    story.at(5).spec("rs", replicas=3)
    return story, "rs"


def scaled_set():
    story = stateful_set(watched(), 2)
    story.at(5).spec("web", replicas=3)
    return story, "web"


def updated_set():
    story = stateful_set(watched(), 2)
    story.at(5).spec("web", template="t2")
    story.new(o.ControllerRevision, "r2", "web", template="t2")
    return story, "web"


def new_node():
    story = daemon_set(watched(), 2)
    story.at(5).new(o.Node, "n2")
    return story, "ds"


def updated_daemon_set():
    story = daemon_set(watched(), 2, template_generation="1")
    story.at(5).spec("ds", template="t2", template_generation="2")
    revision(story, "ds", "t2")
    return story, "ds"


def deployment():
    story = watched()
    story.workload(Deployment, "d", replicas=2, strategy="RollingUpdate", max_surge=1)
    healthy_replica_set(story, owner="d").at(5).spec("d", template="t2")
    return story, "d"


def job():
    story = watched()
    story.workload(Job, "job", replicas=2, completions=2)
    story.pod("p0", "job", ready=True)
    return story, "job"


@pytest.mark.parametrize(
    ("tell", "step"),
    [
        (replica_set, "go from 2 to 3 pods"),
        (scaled_set, "create web-2"),
        (updated_set, "update web-1"),
        (new_node, "put a pod on every eligible node"),
        (updated_daemon_set, "update a pod"),
        (deployment, "roll out its template"),
        (job, "go from 1 to 2 pods"),
    ],
)
def test_a_step_that_is_owed_and_not_taken_is_found(tell, step):
    (message,) = stalls(*tell())
    assert f"did not {step}," in message
    assert not stalls(*tell(), end=9)


@pytest.mark.parametrize(
    ("tell", "name", "change"),
    [
        (scaled_set, "web-1", {"ready": False}),
        (updated_set, "web-0", {"ready": False}),
        (updated_set, "web-1", {"deleting": True}),
        (updated_set, "web", {"partition": 2}),
        (updated_set, "web", {"strategy": "OnDelete"}),
        (updated_set, "web", {"min_ready": 100}),
        (new_node, "n2", {"taints": (o.Taint("x", "NoSchedule"),)}),
        (updated_daemon_set, "ds-0", {"ready": False, "deleting": True}),
        (deployment, "d", {"paused": True}),
        (replica_set, "rs", {"deleting": True}),
        (job, "job", {"foreign": True}),
    ],
)
def test_waiting_for_a_pod_a_node_or_a_pause_is_no_finding(tell, name, change):
    story, workload = tell()
    story.change(name, **change)
    assert not stalls(story, workload)


@pytest.mark.parametrize("tell", [replica_set, scaled_set, new_node, job])
@pytest.mark.parametrize("message", ["admission webhook denied", QUOTA])
def test_waiting_for_a_refusal_to_end_is_no_finding(tell, message):
    story, name = tell()
    amounts = {"enforced": {"requests.cpu": "1"}, "used": {"requests.cpu": "950m"}}
    story.new(ResourceQuota, "cap", **amounts)
    honest(story, name).at(7).keep_refusing(name, 60, message)
    assert not story.findings(60, "progress")


def test_a_job_may_back_off_and_no_more():
    story, name = job()
    story.pod("p1", "job", phase="Failed")
    assert not stalls(story, name, end=20)
    assert stalls(story, name, end=30)


def test_an_account_that_cannot_read_events_accuses_nobody_of_a_missing_pod():
    story, name = scaled_set()
    story.add(r.Unwatched(0.1, "Event", False, "forbidden"))
    assert not stalls(story, name)


def test_a_pod_that_keeps_crashing_does_not_make_one_stall_into_several():
    story, name = updated_set()
    story.change("web-1", restarts=1)
    for t in (20, 21, 45):
        story.at(t).change("web-0", restarts=t)
    assert len(stalls(story, name)) == 1


@pytest.mark.parametrize(
    ("ordered", "deleted", "stalled"), [(True, 31.5, False), (True, 90, True), (False, 31.5, True)]
)
def test_an_ordered_scale_down_waits_for_the_pods_that_stay(ordered, deleted, stalled):
    story = stateful_set(Story("1.36.0"), 2, min_ready=30, ordered=ordered)
    story.at(5).spec("web", replicas=1)
    story.at(deleted).remove("web-1")
    assert bool(stalls(story, "web", end=100)) == stalled


@pytest.mark.parametrize(("deleted", "stalled"), [(36, False), (60, True)])
def test_it_needs_no_timer_for_pods_that_were_available_before(deleted, stalled):
    story = stateful_set(Story("1.36.0"), 2, min_ready=30, ordered=True)
    story.at(35).spec("web", replicas=1)
    story.at(deleted).remove("web-1")
    assert bool(stalls(story, "web", end=100)) == stalled
