import pytest

from podtruth.check.known.catalogue import catalogue
from podtruth.history import objects as o
from podtruth.history.records import CONTROLLER_MANAGER, Action, Expect, Fault, Upgrade
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.versions import Version
from tests import derived
from tests.story import (
    EPOCH,
    Story,
    counted,
    daemon_set,
    healthy_replica_set,
    honest,
    members,
    pods_used,
    revision,
    stateful_set,
)


@pytest.mark.parametrize(
    ("version", "affected"),
    [
        ("1.22.17", True),
        ("1.23.15", True),
        ("1.23.16", False),
        ("1.24.9", True),
        ("1.24.10", False),
        ("1.25.0", False),
        ("1.40.0", False),
    ],
)
def test_a_backport_covers_only_its_own_minor(version, affected):
    (bug,) = (bug for bug in catalogue() if bug.id == "statefulset-frozen-by-quota")
    assert bug.affects(Version.parse(version)) is affected


def frozen(version="1.24.3", refused=True, ready=1, **header):
    story = stateful_set(Story(version, **header), 1, replicas=5)
    story.pod("web-1", "web", revision="r1")
    story.status("web", replicas=2, currentReplicas=2, updatedReplicas=2, readyReplicas=ready)
    story.at(2).ready("web-1")
    if refused:
        story.refuse("web")
    return story


def test_a_known_bug_and_the_claim_that_restates_it_carry_its_link():
    story = frozen()
    story.add(Expect(2.1, story.subject("web"), "readyReplicas", 2))
    result = story.judge(10)
    assert result.verdict == "known"
    assert {(f.rule, f.standing.link[-6:]) for f in result.findings} == {
        ("stale", "112010"),
        ("claim", "112010"),
    }


@pytest.mark.parametrize(
    "change", [{"version": "1.25.3"}, {"refused": False}, {"ready": 0}], ids=str
)
def test_the_same_symptom_on_another_version_cause_or_size_fails(change):
    assert frozen(**change).judge(10).verdict == "fail"


@pytest.mark.parametrize(("limit", "verdict"), [("2", "known"), ("3", "fail")])
def test_a_full_quota_tells_of_a_refusal_whose_event_has_not_come(limit, verdict):
    story = frozen(refused=False)
    hard = {"pods": limit}
    story.new(ResourceQuota, "cap", hard=hard, enforced=hard, **pods_used(2))
    assert story.judge(10).verdict == verdict


def test_a_known_bug_does_not_cover_another_finding_in_its_scenario():
    story = frozen()
    story.add(Expect(2.1, story.subject("web"), "replicas", 5))
    assert story.judge(10).verdict == "fail"


def staggered(kind, version, recovers_at=None, gap=3):
    story = Story(version)
    if kind is ReplicaSet:
        story.workload(kind, "web", replicas=3, min_ready=10)
    else:
        stateful_set(story, 0, replicas=3, min_ready=10, ordered=False)
    for ordinal in range(3):
        story.pod(f"web-{ordinal}", "web", revision="r1")
    story.status("web", **counted(3, ready=0), currentReplicas=3, updatedReplicas=3)
    story.at(2).ready("web-0")
    story.status("web", readyReplicas=1)
    for t in sorted([2 + gap, 12.5]):
        if t == 12.5:
            story.at(t).status("web", availableReplicas=1)
        else:
            story.at(t).ready("web-1")
            story.status("web", readyReplicas=2)
    if recovers_at:
        story.at(recovers_at).status("web", availableReplicas=2)
    return story.judge(50).verdict


def test_a_dropped_timer_is_known_only_behind_another_timer():
    assert staggered(ReplicaSet, "1.33.4") == "known"
    assert staggered(ReplicaSet, "1.33.4", gap=15) == "fail"
    assert staggered(ReplicaSet, "1.34.0") == "fail"


@pytest.mark.parametrize("kind", [ReplicaSet, StatefulSet, DaemonSet])
@pytest.mark.parametrize(("again", "verdict"), [(4, "known"), (60, "fail")])
def test_a_timer_that_a_namesake_left_displaces_another_only_until_it_fires(kind, again, verdict):
    story = Story("1.33.4")
    story.new(o.Node, "n0")

    def one_ready_pod():
        story.workload(kind, "web", replicas=1, min_ready=10)
        story.new(o.ControllerRevision, "r1", "web", template="t1")
        story.pod("web-0", "web", ready=True, revision="r1", node="n0")
        honest(story, "web")

    one_ready_pod()
    story.at(2).remove("web-0")
    story.remove("r1")
    story.remove("web")
    story.at(again)
    one_ready_pod()
    honest(story.at(again + 17), "web")
    assert story.judge(again + 30).verdict == verdict


def test_late_does_not_absorb_stuck():
    assert staggered(StatefulSet, "1.34.3", recovers_at=22.5) == "known"
    assert staggered(StatefulSet, "1.34.3", recovers_at=28) == "fail"
    assert staggered(StatefulSet, "1.34.3") == "fail"


@pytest.mark.parametrize(("version", "warnings"), [("1.24.3", 1), ("1.34.3", 0)])
def test_a_bug_that_should_show_and_does_not_gives_a_warning(version, warnings):
    story = stateful_set(Story(version, reproduces=("statefulset-frozen-by-quota",)), 2)
    result = story.judge(10)
    assert (result.verdict, len(result.warnings)) == ("pass", warnings)


@pytest.mark.parametrize(
    ("node", "effect", "version", "verdict"),
    [
        ("n1", "NoSchedule", "1.34.3", "known"),
        ("n2", "NoExecute", "1.34.3", "known"),
        ("n1", "NoExecute", "1.34.3", "fail"),
        ("n2", "NoExecute", "1.32.3", "fail"),
    ],
)
def test_only_a_taint_that_evicts_no_pod_is_known_to_be_ignored(node, effect, version, verdict):
    story = Story(version)
    story.new(o.Node, "n1")
    story.new(o.Node, "n2")
    story.workload(DaemonSet, "ds")
    story.pod("p", "ds", node="n1")
    story.refuse("ds")  # the pod for n2
    story.status("ds", desiredNumberScheduled=2, currentNumberScheduled=1, numberUnavailable=2)
    story.at(10).change(node, taints=(o.Taint("full", effect),))
    assert story.judge(20).verdict == verdict


@pytest.mark.parametrize(("app", "bugs"), [("stray", {"availability-timer-skipped"}), ("", {None})])
def test_a_taken_name_is_a_refusal_though_no_event_tells_of_it(app, bugs):
    story = stateful_set(Story(), 0, replicas=2 if app else 1, min_ready=7, ordered=False)
    if app:
        story.pod("web-1", None, labels={"app": app})
    story.at(5).pod("web-0", "web", ready=True, revision="r1")
    story.status("web", replicas=1, readyReplicas=1, currentReplicas=1, updatedReplicas=1)
    assert {finding.bug for finding in story.judge(30).findings} == bugs


def test_a_jobs_backoff_is_sized_by_the_parallelism_of_its_time():
    story = Story()
    story.workload(Job, "job", replicas=2, completions=5, status={})
    story.pod("a", "job")
    story.pod("b", "job")
    story.status("job", active=2)
    story.at(5).change("a", phase="Failed")
    story.at(6).status("job", active=0, failed=1)
    story.at(12).spec("job", replicas=0)
    story.remove("b")
    assert {f.bug for f in story.judge(20).findings} == {"job-inactive-during-backoff"}


@pytest.mark.parametrize(
    ("ready", "end", "verdict"), [(True, 14, "known"), (False, 14, "fail"), (True, 30, "fail")]
)
def test_a_jobs_backoff_freezes_terminating_only_while_its_status_is_refused(ready, end, verdict):
    story, counts = Story(), {"active": 1, "ready": int(ready)}
    story.workload(Job, "job", replicas=2, completions=5, awaits_failure=True, status={})
    story.pod("a", "job", finalizers=(o.JOB_TRACKING,))
    story.pod("b", "job", ready=ready)
    story.terminate("a")
    story.status("job", terminating=1, **counts)
    story.at(5).change("a", phase="Failed")
    story.change("a", finalizers=())
    story.status("job", terminating=1, failed=1, **counts)
    if end > 15:  # its back-off is over
        story.at(15).pod("c", "job")
        story.status("job", active=2)
    result = story.judge(end)
    assert [(f.rule, f.field) for f in result.findings] == [("stale", "terminating")]
    assert result.verdict == verdict


def test_a_jobs_refused_status_leaves_out_all_that_its_batch_held():
    story = Story()
    story.workload(Job, "job", replicas=4, completions=9, status={})
    for name in "abcd":
        story.pod(name, "job", ready=True)
    story.status("job", active=4, ready=4, terminating=0)
    story.at(4.5).change("a", phase="Succeeded")
    story.at(5).change("b", phase="Failed")
    story.terminate("c")
    bugs = {finding.field: finding.bug for finding in story.judge(13).findings}
    fields = ("active", "ready", "terminating", "succeeded", "failed")
    assert bugs == dict.fromkeys(fields, "job-inactive-during-backoff")


@pytest.mark.parametrize(("said", "verdict"), [(1, "known"), (2, "fail")])
def test_a_namesakes_status_may_count_the_pod_that_its_last_sync_made(said, verdict):
    story = stateful_set(Story("1.24.3"), 0)
    story.at(5).remove("web")
    story.pod("late", "web", revision="r1")
    story.workload(StatefulSet, "web", replicas=0)
    story.status("web", replicas=said)
    story.remove("late")
    story.remove("r1")
    story.at(5.5).status("web", replicas=0)
    assert story.judge(12).verdict == verdict


@pytest.mark.parametrize(
    ("said", "after", "verdict"), [(2, 0, "known"), (3, 0, "fail"), (2, 60, "fail")]
)
def test_a_daemon_set_gets_no_more_than_its_namesake_had(said, after, verdict):
    story = daemon_set(Story(), 2)
    for name in ("ds", "ds-0", "ds-1", "ds-t1"):
        story.at(max(story.t, 10)).remove(name)
    story.at(story.t + after).workload(DaemonSet, "ds", status={})
    story.status("ds", observedGeneration=1, desiredNumberScheduled=2, currentNumberScheduled=said)
    story.at(story.t + 0.4)
    for node in ("n0", "n1"):
        story.pod(f"new-{node}", "ds", node=node)
    assert honest(story.at(story.t + 0.1), "ds").judge(story.t + 10).verdict == verdict


@pytest.mark.parametrize(("pod_follows", "verdict"), [(False, "known"), (True, "fail")])
def test_a_budget_misses_only_a_scale_that_no_pod_follows(pod_follows, verdict):
    story = healthy_replica_set(Story())
    story.workload(PodDisruptionBudget, "pdb", max_unavailable=1)
    honest(story, "pdb").at(10).spec("rs", replicas=3)
    if pod_follows:
        story.pod("p2", "rs", ready=True)
    else:
        story.refuse("rs")
        story.status("rs", ReplicaFailure=1)
    assert honest(story, "rs").judge(30).verdict == verdict


def test_a_deleted_node_excuses_no_daemon_set_that_never_wanted_it():
    story = Story()
    story.new(o.Node, "reserved", taints=(o.Taint("others", "NoSchedule"),))
    daemon_set(story, 1).at(10).unready("ds-0")
    story.status("ds", numberReady=0, numberAvailable=0, numberUnavailable=1)
    story.at(20).ready("ds-0")
    story.remove("reserved")
    assert story.judge(40).verdict == "fail"


@pytest.mark.parametrize(
    ("heard", "bug"), [(False, "job-counts-deleted-pods-as-ready"), (True, None)]
)
def test_a_job_may_delete_a_pod_as_ready_only_if_it_never_heard_of_its_end(heard, bug):
    story = Story("1.30.3")
    story.workload(Job, "job", replicas=1, completions=1, deadline=EPOCH + 12, status={})
    story.pod("a", "job", ready=True)
    story.status("job", active=1, ready=1)
    story.at(2).change("a", phase="Succeeded", ready=False)
    if heard:
        story.at(3).status("job", active=0, ready=0)
    else:
        story.add(Fault(12.9, 1.5, "pause", CONTROLLER_MANAGER))
    story.at(13).terminate("a")
    story.status("job", active=0, ready=1, failed=1, Failed=1)
    last = [f for f in story.findings(30, "stale") if f.field == "ready"][-1]
    assert last.bug == bug


@pytest.mark.parametrize(
    ("version", "heard", "bug"),
    [
        ("1.30.3", False, "job-counts-deleted-pods-as-ready"),
        ("1.30.3", True, None),
        ("1.31.4", False, None),
    ],
)
def test_a_suspended_job_may_count_as_ready_a_pod_whose_end_it_never_heard_of(version, heard, bug):
    story = Story(version)
    story.workload(Job, "job", replicas=1, completions=3, status={})
    story.pod("a", "job", ready=True)
    story.status("job", active=1, ready=1)
    story.at(2).change("a", phase="Succeeded", ready=False)
    if heard:
        story.at(2.1).status("job", active=0, ready=0)
    story.at(2.2).spec("job", suspended=True)
    story.terminate("a")
    story.status("job", active=0, ready=1)
    story.at(3).status("job", active=0, ready=0)
    assert [f.bug for f in story.findings(10, "contradiction")] == [bug]


@pytest.mark.parametrize(
    ("updated_first", "bug"), [(True, "statefulset-forgets-first-revision"), (False, None)]
)
def test_a_partition_is_lost_only_to_an_update_before_the_first_status(updated_first, bug):
    story = stateful_set(Story(), 1, partition=1, current_revision="", update_revision="")
    if updated_first:
        story.at(1.1).spec("web", template="t2")
    story.at(1.2).change("web", current_revision="r1", update_revision="r1")
    story.status("web", observedGeneration=1)
    if not updated_first:
        story.at(1.3).spec("web", template="t2")
    new = revision(story.at(1.4), "web", "t2")
    status = members(1, currentReplicas=0, updatedReplicas=0, observedGeneration=2)
    story.change("web", current_revision=new, update_revision=new, status=status)
    story.add(Action(10, "delete", story.subject("web-0")))
    story.at(10).remove("web-0")
    story.at(10.1).pod("web-0", "web", ready=True, revision=new)
    assert [f.bug for f in honest(story, "web").findings(20, "order")] == [bug]


@pytest.mark.parametrize(
    ("written", "listed", "verdict"),
    [(10.1, ["b"], "known"), (10.1, [], "fail"), (15, ["b"], "fail")],
    ids=["kept", "never true", "written later"],
)
def test_a_quick_change_excuses_only_what_endpoints_kept(written, listed, verdict):
    story = derived.service(Story("1.29.4"), "a", "b")
    story.at(10).unready("a")
    story.ready("a")
    derived.listing(story.at(written), "endpoints", ready=listed, unready=["a"])
    assert story.judge(30).verdict == verdict


@pytest.mark.parametrize(("scope", "verdict"), [("Terminating", "known"), ("BestEffort", "fail")])
def test_a_recount_may_miss_only_a_pod_that_was_created_in_its_scope(scope, verdict):
    story, hard = Story(), {"pods": "9"}
    terminating = (o.Requirement("Terminating", "Exists"),)
    story.pod("old", None, cost=derived.costing(1, "Terminating"))
    story.at(10).pod("new", None, cost=derived.costing(1, scope))
    story.new(ResourceQuota, "cap", hard=hard, enforced=hard, scopes=terminating)
    story.status("cap", **{"used.pods": 1})
    story.at(11).change("new", cost=derived.costing(1, "Terminating"))
    assert story.judge(30).verdict == verdict


@pytest.mark.parametrize(("rolled_back", "verdict"), [(True, "known"), (False, "fail")])
def test_an_upgrade_restarts_only_the_daemon_pods_that_were_rolled_back(rolled_back, verdict):
    story = daemon_set(Story("1.33.4"), 1)
    if rolled_back:
        story.at(5).spec("ds", template="t2")
        story.spec("ds", template="t1")
        story.status("ds", observedGeneration=3)
    story.add(Fault(25, 20, "upgrade", CONTROLLER_MANAGER))
    story.add(Upgrade(24, "1.34.3"))
    story.at(26).new(o.ControllerRevision, "twin", "ds", template="t1")
    story.terminate("ds-0")
    result = honest(story, "ds").judge(28)
    assert (result.verdict, result.findings[-1].rule) == (verdict, "replaced")


@pytest.mark.parametrize(("held", "verdict"), [("Pod", "known"), ("Job", "fail")])
def test_a_quota_is_charged_for_a_pod_that_a_stale_cache_asks_for_again(held, verdict):
    story, hard = Story(), {"pods": "3"}
    story.add(Fault(20, 0.9, "stale", CONTROLLER_MANAGER, held))
    stateful_set(story, 1).new(
        ResourceQuota, "cap", hard=hard, enforced=hard, status={"used.pods": 1}
    )
    story.at(15).status("cap", **{"used.pods": 2})
    assert story.judge(60).verdict == verdict


@pytest.mark.parametrize(
    ("refused", "ready_at", "verdict"),
    [(True, 25, "known"), (False, 25, "fail"), (True, 90, "fail")],
)
def test_a_retry_displaces_a_replica_sets_timer_only_while_it_is_pending(
    refused, ready_at, verdict
):
    story = Story("1.33.4")
    story.workload(ReplicaSet, "rs", replicas=2 if refused else 1, min_ready=20)
    story.pod("a", "rs")
    if refused:
        story.refuse("rs")
    story.status("rs", **counted(1, ready=0), ReplicaFailure=int(refused))
    story.at(20)
    if not refused:
        story.scale("rs", 2)
    story.pod("b", "rs")
    story.status("rs", **counted(2, ready=0), ReplicaFailure=0)
    story.at(ready_at).ready("a")
    story.status("rs", readyReplicas=1)
    assert story.judge(ready_at + 30).verdict == verdict


@pytest.mark.parametrize(
    ("born", "ready_at", "verdict"), [(0, 4, "known"), (1, 4, "fail"), (0, 30, "fail")]
)
def test_a_daemon_set_may_have_a_timer_from_just_before_the_watch(born, ready_at, verdict):
    story = Story().at(born)
    story.new(o.Node, "n")
    story.workload(DaemonSet, "ds", min_ready=10)
    story.pod("p", "ds", node="n")
    honest(story, "ds").at(ready_at).ready("p")
    honest(honest(story, "ds").at(ready_at + 16), "ds")
    assert story.judge(ready_at + 30).verdict == verdict
