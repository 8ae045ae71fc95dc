"""The steps of a Deployment's controller, its conditions, and the revisions of all kinds."""

import pytest

from podtruth.history.objects import Requirement
from podtruth.history.records import Action, Subject
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.replicationcontroller import ReplicationController
from tests import derived
from tests.known.deployment_stories import LIMIT_RANGE, QUOTA
from tests.rollouts import at_rest, resize, stalled, true
from tests.story import Story, stateful_set


def new(story, end):
    return {(f.rule, f.field) for f in story.judge(end).findings if not f.bug}


def recreating():
    story = at_rest(Story(), 1, strategy="Recreate", max_surge=None)
    story.at(10).spec("d", template="t2")
    story.spec("d-old", replicas=0)
    story.terminate("d-old-0")
    return true(story)


@pytest.mark.parametrize(("goes", "verdict"), [(False, "known"), (True, "fail")])
def test_recreate_is_known_to_hang_only_while_a_finished_pod_is_left(goes, verdict):
    story = recreating()
    story.at(15).change("d-old-0", phase="Succeeded", ready=False)
    if goes:
        story.remove("d-old-0")
    assert story.judge(30).verdict == verdict


@pytest.mark.parametrize(("phase", "found"), [("Running", 1), ("Failed", 0)])
def test_recreate_waits_until_the_old_pods_have_ended(phase, found):
    story = recreating()
    story.change("d-old-0", phase=phase)
    story.workload(ReplicaSet, "d-new", owner="d", template="t2", replicas=1)
    assert len(story.findings(12, "recreate")) == found


def test_recreate_does_not_wait_for_the_pods_of_a_deleted_replica_set():
    story = at_rest(Story(), 1, strategy="Recreate")
    story.at(10).remove("d-old")
    story.workload(ReplicaSet, "again", owner="d", replicas=1)
    assert not story.findings(12, "recreate")


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize("edit", [{"replicas": 1}, {"replicas": 3}, {"min_ready": 1}], ids=str)
def test_an_edited_replica_set_is_put_right_though_a_pod_is_unready(edit, paused):
    story = at_rest(Story(), 2, paused=paused)
    story.unready("d-old-1")
    resize(story.at(10), "d-old", edit.get("replicas", 2), min_ready=edit.get("min_ready", 0))
    story.change("d-old", scaled_by_hand=True)
    assert not true(story).findings(18, "progress")
    assert [f.name for f in story.findings(30, "progress")] == ["d"]


@pytest.mark.parametrize(("paused", "found"), [(False, ["d"]), (True, [])])
def test_a_deleted_replica_set_is_made_again_while_its_pods_stop(paused, found):
    story = at_rest(Story(), 1, paused=paused)
    story.at(10).remove("d-old")
    story.terminate("d-old-0")
    assert [f.name for f in true(story).findings(30, "progress")] == found


def test_a_stalled_rollout_owes_nothing():
    assert stalled(Story(), 2).judge(60).verdict == "pass"


@pytest.mark.parametrize(
    ("version", "by_hand", "found"),
    [("1.34.3", False, 1), ("1.34.3", True, 0), ("1.34.3", None, 0), ("1.21.2", False, 0)],
)
def test_a_watch_judges_max_surge_where_it_knows_who_scaled(version, by_hand, found):
    story = stalled(Story(version, passive=True), 3)
    story.at(20).spec("d-new", replicas=2, scaled_by_hand=by_hand)
    assert len(story.findings(21, "budget")) == found


@pytest.mark.parametrize(("by_hand", "found"), [(False, 1), (True, 0)])
def test_a_replica_set_that_is_scaled_down_by_hand_keeps_to_no_budget(by_hand, found):
    story = resize(stalled(Story(), 3).at(20), "d-old", 2, scaled_by_hand=by_hand)
    assert len(story.findings(21, "budget")) == found


@pytest.mark.parametrize(("replicas", "found"), [(6, set()), (4, {("scaling", "template")})])
def test_an_old_replica_set_grows_only_by_its_share_of_a_scale_up(replicas, found):
    story = stalled(Story(), 4)
    true(resize(story.at(15), "d-old", 3, scaled_by_hand=True))
    story.at(20).spec("d", replicas=replicas)
    true(resize(story, "d-old", 4, sized_for=replicas, scaled_by_hand=False))
    assert new(story, 21) == found
    assert not story.judge(21).pitfalls


def with_old_revisions(count, limit):
    story = at_rest(Story(), 1, "web", history_limit=limit)
    for number in range(count):
        story.workload(ReplicaSet, f"web-v{number}", owner="web", template=f"v{number}")
    return story


@pytest.mark.parametrize(
    ("count", "limit", "end", "found"),
    [(2, 2, 30, 0), (3, 2, 30, 1), (3, 2, 9, 0), (3, None, 30, 0)],
)
def test_no_more_old_revisions_are_kept_than_the_limit(count, limit, end, found):
    assert len(with_old_revisions(count, limit).findings(end, "history-limit")) == found


@pytest.mark.parametrize(
    ("count", "by_hand", "found"), [(3, False, 0), (2, False, 1), (2, True, 0)]
)
def test_no_fewer_old_revisions_are_kept_than_the_limit(count, by_hand, found):
    story = with_old_revisions(count, 2).at(5)
    story.change("web")
    if by_hand:
        story.add(Action(5, "delete", story.subject("web-v0")))
    story.remove("web-v0")
    assert len(story.findings(30, "history-lost")) == found


def test_one_clean_up_takes_no_more_than_the_excess():
    story = with_old_revisions(3, 2).at(5)
    story.change("web")
    story.remove("web-v0")
    story.remove("web-v1")
    (finding,) = story.findings(30, "history-lost")
    assert finding.what.startswith("ReplicaSet web-v1 was deleted")


def test_a_revision_that_goes_with_no_sync_in_sight_is_not_blamed_on_the_controller():
    story = with_old_revisions(2, 2)
    story.at(9).remove("web-v0")
    assert not story.findings(30, "history-lost")


def refused(said, audited=True, message=QUOTA):
    story = Story(audited=audited)
    story.workload(ReplicaSet, "rs", replicas=1)
    story.refuse("rs", message=message)
    story.change("rs", failure=message * said)
    story.status("rs", ReplicaFailure=int(said))
    return story


@pytest.mark.parametrize("audited", [False, True])
def test_replica_failure_is_true_while_a_pod_is_refused(audited):
    assert new(refused(True, audited), 8) == set()
    assert new(refused(False, audited), 8) == {("stale", "ReplicaFailure")}
    assert new(refused(False, audited, "is being terminated"), 8) == set()


@pytest.mark.parametrize("audited", [False, True])
@pytest.mark.parametrize(("later", "found"), [(QUOTA.replace("=0", "=7"), 0), (LIMIT_RANGE, 1)])
def test_replica_failure_names_the_present_cause(audited, later, found):
    story = refused(True, audited)
    story.at(3).refuse("rs", message=later)
    assert len(story.findings(8, "failure-cause")) == found


@pytest.mark.parametrize(("reason", "wrong"), [("DeploymentPaused", False), (None, True)])
def test_a_paused_deployment_is_not_progressing(reason, wrong):
    story = derived.complete_deployment(Story())
    story.at(5).spec("api", paused=True)
    true(story)
    if reason:
        derived.progressing(story, "api", reason)
        story.status("api", Progressing=0)
    assert (("stale", "Progressing") in new(story, 20)) is wrong


def test_a_complete_rollout_does_not_time_out_afterwards():
    story = derived.complete_deployment(Story(), deadline=5)
    story.at(5).unready("old-0")
    derived.progressing(true(story).at(12), "api", "ProgressDeadlineExceeded")
    assert ("stale", "Progressing") in new(story, 20)


@pytest.mark.parametrize(("after", "wrong"), [(10, True), (31, False)])
def test_a_new_replica_set_gets_the_whole_deadline(after, wrong):
    story = derived.complete_deployment(Story(), deadline=30)
    story.at(5).spec("api", template="t2")
    story.workload(ReplicaSet, "new", owner="api", template="t2", replicas=1)
    story.pod("new-0", "new")
    derived.progressing(true(story), "api", "NewReplicaSetCreated")
    derived.progressing(story.at(5 + after), "api", "ProgressDeadlineExceeded")
    assert (("stale", "Progressing") in new(story, 50)) is wrong


def test_a_replication_controller_counts_by_its_present_selector():
    story = Story()
    story.workload(ReplicationController, "rc", replicas=1)
    story.pod("old", "rc")
    story.at(5).spec("rc", selector=(Requirement("app", "In", ("y",)),))
    assert [story.truth("rc", t)["replicas"] for t in (4, 6)] == [1, 0]


@pytest.mark.parametrize(("by_scenario", "rules"), [(True, set()), (False, {"headcount", "order"})])
def test_a_pod_that_the_scenario_gives_an_owner_is_not_that_owners_doing(by_scenario, rules):
    story = stateful_set(Story(), 1).at(10)
    if by_scenario:
        story.add(Action(10, "apply", Subject("Pod", "web-9")))
    story.pod("web-9", "web", revision="r1")
    story.remove("web-9")
    assert {finding.rule for finding in story.judge(20).findings} == rules
