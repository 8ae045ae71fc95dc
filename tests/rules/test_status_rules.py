import pytest

from podtruth.history.records import Expect, Predicate, Wait
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import Story, counted, healthy_replica_set, stateful_set


@pytest.mark.parametrize(("lag", "verdict"), [(2.9, "pass"), (3.1, "fail")])
def test_status_may_lag_by_the_budget(lag, verdict):
    story = healthy_replica_set(Story())
    story.at(5).unready("p0")
    story.at(5 + lag).status("rs", **counted(2, ready=1))
    assert story.judge(20).verdict == verdict


def test_stale_says_what_for_how_long_and_whether_it_recovered():
    story = healthy_replica_set(Story(), pods=3)
    story.at(5).unready("p2")
    story.status("rs", availableReplicas=2)
    (finding,) = story.judge(11).findings
    assert finding.message == (
        "ReplicaSet rs: readyReplicas said 3 while 2 pods were ready (p0, p1), "
        "for 6.0 s, and never recovered"
    )
    story.at(9).status("rs", readyReplicas=2)
    (finding,) = story.judge(11).findings
    assert (finding.recovered, round(finding.seconds)) == (True, 4)


@pytest.mark.parametrize(("behind", "rules"), [(2, set()), (5, {"stale", "invented"})])
def test_a_long_ramp_is_judged_by_its_lag_and_not_its_length(behind, rules):
    story = healthy_replica_set(Story(), pods=0)
    for second in range(20 + behind):
        if second < 20:
            story.at(2 + second).scale("rs", second + 1)
            story.pod(f"p{second}", "rs")
        if second >= behind:
            story.at(2.5 + second).status("rs", **counted(second - behind + 1, ready=0))
    assert {finding.rule for finding in story.judge(40).findings} == rules


@pytest.mark.parametrize(("pods", "verdict"), [(200, "pass"), (30, "fail")])
def test_a_large_batch_gets_the_time_that_the_client_rate_needs(pods, verdict):
    story = healthy_replica_set(Story(), pods=0)
    story.at(4.99).scale("rs", pods)
    for index in range(pods):
        story.at(5 + index * 8.5 / pods).pod(f"p{index}", "rs")
    story.at(13.6).status("rs", **counted(pods, ready=0))
    assert story.judge(30).verdict == verdict


def test_never_acknowledging_the_spec_is_stale():
    story = healthy_replica_set(Story())
    story.at(5).spec("rs")
    assert [(f.field, f.reported, f.truth) for f in story.judge(10).findings] == [
        ("observedGeneration", 1, 2)
    ]


def test_a_value_that_was_never_true_is_invented_however_brief():
    story = healthy_replica_set(Story())
    story.at(5).status("rs", replicas=3)
    story.status("rs", replicas=2)
    (finding,) = story.judge(10).findings
    assert (finding.rule, finding.reported, finding.truth, finding.recovered) == (
        "invented",
        3,
        2,
        True,
    )


def test_stepping_back_to_a_recent_value_is_a_stale_cache_and_no_lie():
    story = healthy_replica_set(Story())
    story.at(2).status("rs", **counted(1))
    story.status("rs", **counted(2))
    assert story.judge(10).verdict == "pass"


def test_available_early_is_invented():
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=1, min_ready=10)
    story.pod("p", "rs", ready=True)
    story.status("rs", **counted(1, available=0))
    story.at(10.5).status("rs", availableReplicas=1)
    assert [(f.rule, f.field) for f in story.judge(20).findings] == [
        ("invented", "availableReplicas")
    ]


def test_a_new_revision_may_be_paired_with_an_older_view_of_the_pods():
    spec = {"replicas": 1, "strategy": "OnDelete", "ordered": False}
    story = stateful_set(Story(), 0, update_revision="r2", **spec)
    story.pod("web-0", "web", revision="r2")
    story.status("web", replicas=1, updatedReplicas=1)
    story.at(10).terminate("web-0")
    status = story.objects["web"].status | {"currentReplicas": 1}
    story.change("web", current_revision="r2", status=status)
    story.status("web", currentReplicas=0, updatedReplicas=0)
    assert story.judge(20).verdict == "pass"


@pytest.mark.parametrize(("written", "rules"), [(3, []), (4, ["invented"])])
def test_a_deployment_may_sum_statuses_of_different_ages(written, rules):
    story = Story()
    story.workload(Deployment, "d", replicas=2, template="t3", paused=True)
    for name, template in (("old", "t1"), ("new", "t2")):
        story.workload(ReplicaSet, name, owner="d", replicas=1, template=template)
    for name, owner in (("a", "old"), ("b", "new")):
        story.pod(name, owner)
        story.status(owner, **counted(1, ready=0))
    story.status("d", replicas=2, unavailableReplicas=2)
    story.at(10).scale("old", 0)
    story.remove("a")
    story.scale("new", 2)
    story.pod("c", "new")
    story.status("new", **counted(2, ready=0))
    story.status("d", replicas=written)  # never 3 pods at once, but 1 + 2 in the two statuses
    story.status("old", **counted(0))
    story.status("d", replicas=2)
    assert [finding.rule for finding in story.judge(20).findings] == rules


@pytest.mark.parametrize(
    ("asked", "counted_at_first", "found"),
    [(("own-creates",), 1, [(1, 3)]), (("own-creates",), 3, []), ((), 1, [])],
)
def test_own_creates_counts_only_where_asked_for(asked, counted_at_first, found):
    story = stateful_set(Story(extra_rules=asked), 1, ordered=False)
    story.at(5).spec("web", replicas=3)
    story.pod("web-1", "web", revision="r1")
    story.pod("web-2", "web", revision="r1")
    story.status("web", observedGeneration=2, replicas=counted_at_first)
    story.status("web", replicas=3, currentReplicas=3, updatedReplicas=3)
    assert [(f.reported, f.truth) for f in story.judge(10).findings] == found


@pytest.mark.parametrize(("value", "verdict"), [(2, "pass"), (5, "fail")])
def test_a_claim_is_judged_beside_the_rules(value, verdict):
    story = healthy_replica_set(Story())
    story.add(Expect(2, story.subject("rs"), "readyReplicas", value))
    assert story.judge(10).verdict == verdict


@pytest.mark.parametrize(
    ("claim", "true", "verdict"),
    [
        ("never", (), "pass"),
        ("never", ((2, 3),), "fail"),
        ("sometime", (), "fail"),
        ("sometime", ((2, 3),), "pass"),
    ],
)
def test_predicates(claim, true, verdict):
    story = Story()
    story.add(Predicate(10, claim, "two zones short", true))
    assert story.judge(10).verdict == verdict


@pytest.mark.parametrize(
    ("starting", "silent", "verdict"),
    [
        (False, (0, 0), "fail"),
        (False, (2, 14), "inconclusive"),
        (True, (0, 0), "inconclusive"),
    ],
    ids=["responsive controller", "stalled controller", "kubelet"],
)
def test_progress_blames_only_a_controller_that_answers_elsewhere(starting, silent, verdict):
    story = healthy_replica_set(Story(canaries=("ReplicaSet",)))
    story.probes("ReplicaSet", 15, silent)
    if starting:
        story.scale("rs", 3)
        story.pod("p2", "rs")
        story.status("rs", **counted(3, ready=2))
    story.add(Wait(12, 2, "3 pods", False, story.subject("rs"), {"ready": 3}))
    assert story.judge(15).verdict == verdict
