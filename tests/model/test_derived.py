"""Conditions, quotas, endpoints, CronJobs and pods against nodes."""

import pytest

from podtruth.history import objects as o
from podtruth.history.file import encode_history
from podtruth.model.cost import cost
from podtruth.model.kinds.cronjob import CronJob
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.resourcequota import ResourceQuota
from tests import derived
from tests.commands import podtruth
from tests.story import EPOCH, Story, healthy_replica_set


def new(story, end):
    return {(f.rule, f.field) for f in story.judge(end).findings if not f.standing.link}


def container(cpu, name="c", limit=None, **more):
    return {"name": name, "resources": {"requests": {"cpu": cpu}, "limits": limit or {}}} | more


SIDECAR = {"restartPolicy": "Always"}


@pytest.mark.parametrize(
    ("spec", "asked"),
    [
        ({"containers": [container("100m"), container("0.5")]}, 600),
        ({"initContainers": [container("1")]}, 1000),
        ({"initContainers": [container("50m")]}, 100),
        ({"initContainers": [container("50m", **SIDECAR)]}, 150),
        ({"initContainers": [container("50m", **SIDECAR), container("1")]}, 1050),
        ({"initContainers": [container("1"), container("50m", **SIDECAR)]}, 1000),
        ({"overhead": {"cpu": "25m"}}, 125),
        ({"resources": {"requests": {"cpu": "2"}}}, 2000),
    ],
)
def test_what_a_pod_costs(spec, asked):
    assert cost({"containers": [container("100m")]} | spec, {}).asked == (("requests.cpu", asked),)


@pytest.mark.parametrize(("condition", "least"), [("PodResizePending", 300), ("Ready", 3000)])
def test_a_container_costs_its_larger_size_unless_its_resize_is_pending(condition, least):
    spec = {"containers": [container("1", "up"), container("100m", "down")]}
    statuses = [container("200m", "up"), container("2", "down")]
    found = cost(spec, {"containerStatuses": statuses, "conditions": [{"type": condition}]})
    assert (found.asked, found.held) == ((("requests.cpu", least),), (("requests.cpu", 3000),))


def test_overhead_adds_to_a_limit_only_where_there_is_one():
    spec = {
        "containers": [container("0", limit={"memory": "1Ki"})],
        "overhead": {"cpu": "1", "memory": "1Ki"},
    }
    limits = {k: v for k, v in cost(spec, {}).asked if k.startswith("limits.")}
    assert limits == {"limits.memory": 2048_000}


@pytest.mark.parametrize(("said", "wrong"), [(99, True), (100, False), (300, False), (301, True)])
def test_a_pod_that_is_being_resized_may_cost_either_size(said, wrong):
    story = Story()
    story.pod("p", None, cost=derived.costing(100, "NotTerminating", held=300))
    story.pod("outside", None, cost=derived.costing(7, "Terminating"))
    derived.scoped_quota(story.at(5), "cap", "NotTerminating", said)
    assert (("stale", "used.requests.cpu") in new(story, 20)) is wrong


@pytest.mark.parametrize(
    ("at", "wrong"), [(12, True), (25.5, False), (40, True)], ids=["early", "on time", "late"]
)
def test_a_rollout_runs_out_of_time_at_its_deadline(at, wrong):
    story = derived.complete_deployment(Story(), deadline=15)
    story.at(5).spec("api", template="t2")
    story.workload(ReplicaSet, "new", owner="api", template="t2", replicas=1)
    derived.progressing(story, "api", "NewReplicaSetCreated")
    derived.counts_of(story, "api")
    story.at(10).pod("new-0", "new")
    derived.counts_of(story, "new", "api")
    derived.progressing(story, "api", "ReplicaSetUpdated")
    derived.progressing(story.at(at), "api", "ProgressDeadlineExceeded")
    assert (("stale", "Progressing") in new(story, 60)) is wrong


def test_a_complete_rollout_says_so():
    story = derived.complete_deployment(Story())
    assert story.judge(20).verdict == "pass"
    derived.progressing(story.at(10), "api", "ReplicaSetUpdated")
    assert ("stale", "Progressing.reason") in new(story, 20)


def test_replica_failure_ends_when_the_pods_are_there():
    story = healthy_replica_set(Story())
    story.at(10).status("rs", ReplicaFailure=1)
    assert ("stale", "ReplicaFailure") in new(story, 20)


@pytest.mark.parametrize("allowed", [0, 1])
def test_disruption_allowed_agrees_with_its_count(allowed):
    story = Story()
    story.pod("p", None, ready=True)
    status = {
        "observedGeneration": 1,
        "expectedPods": 1,
        "currentHealthy": 1,
        "disruptionsAllowed": 1,
    }
    story.workload(
        PodDisruptionBudget,
        "pdb",
        min_available=0,
        concluded=True,
        status=status | {"DisruptionAllowed": allowed},
    )
    assert (story.judge(20).verdict == "pass") is bool(allowed)


@pytest.mark.parametrize(("version", "verdict"), [("1.29.4", "known"), ("1.34.3", "fail")])
def test_one_write_with_more_ready_than_active(version, verdict):
    story = Story(version)
    story.workload(Job, "job", replicas=2, completions=5, status={})
    for name in "ab":
        story.pod(name, "job", ready=True)
    story.status("job", active=2, ready=2)
    story.at(10).spec("job", replicas=1)
    story.remove("b")
    story.status("job", active=1)
    story.at(11).status("job", ready=1)
    result = story.judge(20)
    assert (result.verdict, [f.rule for f in result.findings]) == (verdict, ["contradiction"])


@pytest.mark.parametrize(
    ("name", "listed", "fields"),
    [
        ("slice", {"ready": ["a"], "unready": ["b"], "terminating": ["c"]}, set()),
        (
            "slice",
            {"ready": ["a", "c"], "unready": ["b"]},
            {"EndpointSlices.ready", "EndpointSlices.terminating"},
        ),
        ("slice", {"ready": ["a"], "terminating": ["c"]}, {"EndpointSlices.endpoints"}),
        ("slice", {"ready": ["b"], "unready": ["a"], "terminating": ["c"]}, {"wrongPods"}),
        (
            "endpoints",
            {"ready": ["a", "b"]},
            {"Endpoints.addresses", "Endpoints.notReadyAddresses"},
        ),
        ("endpoints", {"ready": ["c"], "unready": ["b"]}, {"wrongPods"}),
    ],
)
def test_endpoints_list_the_right_pods(name, listed, fields):
    story = derived.service(Story(), "a", "b", "c")
    story.at(10).unready("b")
    story.terminate("c")
    derived.listing(story, "endpoints", ready=["a"], unready=["b"])
    derived.listing(story, "slice", ready=["a"], unready=["b"], terminating=["c"])
    derived.listing(story, name, **listed)
    assert {field for _, field in new(story, 30)} == fields


def test_a_pod_without_the_named_port_need_not_be_in_endpoints():
    story = derived.service(Story(), "a", targets=("http/TCP",))
    assert derived.listing(story, "endpoints").judge(20).verdict == "pass"
    story.change("a", ports=("http/TCP",))
    assert story.judge(20).verdict == "fail"


@pytest.mark.parametrize("left_out", ["", "active", "lastScheduleTime", "lastSuccessfulTime"])
def test_a_cronjob_tells_of_its_jobs(left_out):
    story = derived.cron_job(Story())
    first = derived.job_of(story.at(5), minute=0)
    story.change(first, completions=0, completed=EPOCH + 5, status={"Complete": 1})
    derived.job_of(story, minute=1)
    status = {"active": 1, "lastScheduleTime": EPOCH + 60, "lastSuccessfulTime": EPOCH + 5}
    story.status("tick", **{k: v for k, v in status.items() if k != left_out})
    found = {f.field for f in story.judge(20).findings if f.kind == "CronJob"}
    assert found == {left_out} - {""}


@pytest.mark.parametrize("field", ["lastScheduleTime", "lastSuccessfulTime"])
@pytest.mark.parametrize(("born", "verdict"), [(0, "pass"), (1, "fail")])
def test_only_a_cronjob_older_than_the_history_may_tell_of_unseen_jobs(field, born, verdict):
    story = Story().at(born)
    story.new(CronJob, "tick", status={field: EPOCH - 600})
    assert story.judge(20).verdict == verdict


@pytest.mark.parametrize(
    ("policy", "verdict"), [("Allow", "pass"), ("Forbid", "fail"), ("Replace", "fail")]
)
def test_a_cronjob_keeps_to_its_policy(policy, verdict):
    story = derived.cron_job(Story(), policy)
    for minute in (0, 1):
        derived.job_of(story.at(5 + 60 * minute), minute)
        story.status("tick", active=minute + 1, lastScheduleTime=EPOCH + 60 * minute)
    assert story.judge(80).verdict == verdict


@pytest.mark.parametrize(("marked", "verdict"), [(16, "pass"), (30, "fail")])
def test_the_pods_of_a_lost_node_are_marked(marked, verdict):
    story = healthy_replica_set(Story())
    story.new(o.Node, "n", ready="True")
    story.pod("p", None, ready=True, node="n", labels={})
    story.at(10).change("n", ready="Unknown")
    story.at(marked).unready("p")
    assert story.judge(40).verdict == verdict


def test_large_values_are_told_in_their_units_and_drawn(tmp_path):
    story = derived.cron_job(Story())
    derived.job_of(story, minute=0)
    story.status("tick", active=1)
    story.pod("p", None, cost=o.Cost((("requests.memory", 1000 << 30),)))
    story.new(ResourceQuota, "cap", status={"used.memory": 3 << 30})
    (tmp_path / "history.jsonl").write_bytes(encode_history(story.history(20)))
    done = podtruth("check", "history.jsonl", cwd=tmp_path)
    assert done.returncode == 1
    assert "used.memory said 3Gi while its pods were to be charged 1Gi (p)" in done.stdout
    assert "said never while its last Job was scheduled for 2027-01-15T08:00:00Z" in done.stdout
