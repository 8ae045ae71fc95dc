"""Format 1 is brought to the present format, and what it lacks is listed, not guessed."""

import io
import json

import pytest

from podtruth.check.verdict import judge
from podtruth.history import records as r
from podtruth.history.file import encode_history, parse_history
from podtruth.history.trimming import collapsed
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.resourcequota import ResourceQuota
from tests.story import Story, counted, healthy_replica_set, honest, pods_used, stateful_set


def read(story, number, end=20, **former_keys):
    """As if written in that format. Each keyword gives keys to the lines of a kind or a record."""
    header, *lines = map(json.loads, encode_history(story.history(end)).splitlines())
    for line in lines:
        part = line.get("object", line)
        part.update(former_keys.get(part.get("kind", line["record"]), {}))
    text = "".join(f"{json.dumps(line)}\n" for line in (header | {"format": number}, *lines))
    history = parse_history(io.BytesIO(text.encode()), "old")
    assert history.header.format == r.FORMAT
    assert parse_history(io.BytesIO(encode_history(history)), "again") == history
    return history


def unrecorded(result):
    return {entry.what for entry in result.not_judged if "does not record" in entry.reason}


def test_format_2_changes_only_its_number():
    story = healthy_replica_set(Story())
    assert read(story, 2) == story.history(20)


@pytest.mark.parametrize(
    ("number", "verdict", "listed"),
    [(1, "pass", {"`progress` of ReplicaSets"}), (2, "fail", set())],
)
def test_a_standstill_needs_to_know_the_obstacles(number, verdict, listed):
    story = healthy_replica_set(Story())
    story.at(5).scale("rs", 3)
    result = judge(read(story, number))
    assert (result.verdict, unrecorded(result)) == (verdict, listed)


def test_a_wrong_count_still_fails():
    story = healthy_replica_set(Story())
    story.at(5).unready("p0")
    assert {f.field for f in judge(read(story, 1)).findings} == {
        "readyReplicas",
        "availableReplicas",
    }


@pytest.mark.parametrize(("blamed", "verdict"), [("ReplicaSet", "fail"), ("", "inconclusive")])
def test_a_wait_that_blamed_the_controller_still_does(blamed, verdict):
    story = healthy_replica_set(Story())
    story.scale("rs", 3)
    story.unready("p1")
    story.status("rs", **counted(2, ready=1))
    story.add(r.Wait(18, 2, "3 pods", False, story.subject("rs"), {"running": 3}))
    assert judge(read(story, 1, wait={"controller": blamed})).verdict == verdict


@pytest.mark.parametrize(("scoped", "verdict"), [(True, "pass"), (False, "fail")])
def test_a_quota_whose_scopes_are_unknown_is_not_judged(scoped, verdict):
    story = healthy_replica_set(Story())
    story.at(10).new(ResourceQuota, "cap", status={"used.pods": 1})
    result = judge(read(story, 1, ResourceQuota={"scoped": scoped}))
    assert (result.verdict, "ResourceQuotas" in unrecorded(result)) == (verdict, scoped)


@pytest.mark.parametrize(("scoped", "verdict"), [(True, "fail"), (False, "known")])
def test_a_full_quota_whose_scopes_are_unknown_excuses_nothing(scoped, verdict):
    story = stateful_set(Story("1.24.3"), 1, replicas=5)
    story.pod("web-1", "web", revision="r1")
    story.status("web", replicas=2, currentReplicas=2, updatedReplicas=2)
    story.new(ResourceQuota, "cap", hard={"pods": "2"}, enforced={"pods": "2"}, **pods_used(2))
    story.at(2).ready("web-1")
    assert judge(read(story, 1, end=10, ResourceQuota={"scoped": scoped})).verdict == verdict


@pytest.mark.parametrize(
    ("enforced", "limits"),
    [({"pods": "5"}, {"used.pods": 5}), ({"pods": "2k"}, {"used.pods": 2000}), ({"cpu": "1"}, {})],
)
def test_a_quotas_limit_on_pods_is_worked_out(enforced, limits):
    story = Story()
    story.new(ResourceQuota, "cap", enforced=enforced)
    (seen,) = (record for record in read(story, 1).records if isinstance(record, r.Seen))
    assert seen.object.limits == limits


@pytest.mark.parametrize(
    ("policy", "ending", "phase"),
    [("failure_policy", "Failed", "Failed"), ("success_policy", "Complete", "Succeeded")],
)
@pytest.mark.parametrize(("has_it", "verdict"), [(True, "inconclusive"), (False, "fail")])
def test_a_job_whose_rules_are_unknown_is_not_judged(policy, ending, phase, has_it, verdict):
    story = Story()
    story.workload(Job, "job", replicas=1, completions=3, status={}, **{policy: has_it})
    story.pod("p", "job")
    story.change("p", phase=phase)
    story.status("job", **{ending: 1, phase.lower(): 1})
    result = judge(read(story, 1))
    assert (result.verdict, "Jobs" in unrecorded(result)) == (verdict, has_it)


@pytest.mark.parametrize(("number", "fields"), [(1, set()), (2, {"ReplicaFailure"})])
def test_a_deployment_that_may_be_paused_need_not_copy_a_failure(number, fields):
    story = Story()
    story.workload(Deployment, "api", replicas=1)
    story.workload(ReplicaSet, "rs", owner="api", replicas=1)
    story.refuse("rs")
    story.status("rs", ReplicaFailure=1)
    result = judge(read(honest(story, "api"), number))
    assert {f.field for f in result.findings} == fields
    assert ("`ReplicaFailure` of Deployments" in unrecorded(result)) == (number == 1)


@pytest.mark.parametrize(
    ("owner", "spec", "verdict"),
    [
        (Job, {"max_unavailable": 1}, "pass"),
        (Job, {"min_available": 1}, "fail"),
        (ReplicaSet, {"max_unavailable": 1}, "fail"),
    ],
)
def test_a_budget_may_have_given_up_only_for_lack_of_a_scale(owner, spec, verdict):
    story = Story()
    story.workload(owner, "w", replicas=1)
    story.pod("p", "w", ready=True)
    story.workload(PodDisruptionBudget, "pdb", **spec)
    honest(story, "w").status("pdb", expectedPods=1, desiredHealthy=spec.get("min_available", 0))
    result = judge(read(story, 1))
    assert result.verdict == verdict
    assert ("currentHealthy" in {f.field for f in result.findings}) == (verdict == "fail")
    assert ("`currentHealthy` of PodDisruptionBudgets" in unrecorded(result)) == (verdict == "pass")


def test_a_history_that_is_cut_down_still_says_what_it_lacks():
    records = collapsed(read(healthy_replica_set(Story()), 1).records, before=10)
    assert [x.needed_for for x in records if isinstance(x, r.Unrecorded)] == ["progress"]
