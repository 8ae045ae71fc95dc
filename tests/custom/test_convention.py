"""With no definition, a custom resource is judged on what is unambiguous, and on nothing else."""

import pytest
from msgspec.structs import replace

from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.model.custom.keeping import size_path
from podtruth.model.custom.kind import Kind
from podtruth.model.custom.lookup import NOT_SERVED
from podtruth.model.kinds.job.record import Job
from tests.custom.widgets import KEY, deployment, ending, widget, wrong
from tests.story import EPOCH, Story


def with_pods(status, ready=2, **more):
    story = widget(status, **more)
    for index in range(3):
        story.pod(f"p{index}", "w", ready=index < ready)
    return story


def left_out(result):
    return {item.what: item.reason for item in result.not_judged}


@pytest.mark.parametrize(
    ("field", "true"),
    [("replicas", 3), ("readyReplicas", 2), ("availableReplicas", 2), ("observedGeneration", 1)],
)
@pytest.mark.parametrize("error", [-1, 0, 1])
def test_each_usual_field_is_judged(field, true, error):
    result = ending(with_pods({field: true + error}))
    assert wrong(result) == ({("Widget", field, true + error, true)} if error else set())
    assert [(j.kind, j.fields) for j in result.judged] == [(KEY, (field,))]


def test_the_field_that_scale_names_counts_pods():
    result = ending(with_pods({"pool.size": 5}, served={"scale": "pool.size"}, replicas=3))
    assert wrong(result) == {("Widget", "pool.size", 5, 3)}


@pytest.mark.parametrize(
    ("others", "verdict"),
    [
        ({"availableReplicas": 2}, "pass"),
        ({"availableReplicas": 3}, "fail"),
        ({"replicas": 3}, "pass"),
    ],
)
def test_a_scale_in_shards_is_no_count_of_pods(others, verdict):
    served = {"scale": "shards", "replicas": "spec.shards"}
    result = ending(with_pods({"shards": 1} | others, served=served, replicas=1))
    assert result.verdict == verdict
    assert f"{KEY}.shards" in left_out(result)


@pytest.mark.parametrize(
    ("spec", "path"),
    [
        ({"shards": 1, "replicas": 2}, "spec.shards"),
        ({"replicas": 2}, "spec.replicas"),
        ({}, "spec.shards"),
    ],
)
def test_the_size_is_the_scales_unless_only_replicas_are_given(spec, path):
    assert size_path(Kind(replicas="spec.shards"), {"spec": spec}) == path


@pytest.mark.parametrize(("said", "verdict"), [(1, "fail"), (2, "pass"), (3, "pass"), (4, "fail")])
@pytest.mark.parametrize("change", [{"deleting": True}, {"phase": "Failed"}])
def test_a_pod_on_its_way_out_may_count_or_not(change, said, verdict):
    story = with_pods({"replicas": said})
    story.change("p2", **change)
    assert ending(story).verdict == verdict


@pytest.mark.parametrize(("said", "verdict"), [(1, "fail"), (2, "pass"), (3, "fail")])
def test_pods_count_through_a_deployment(said, verdict):
    story = widget({"readyReplicas": said})
    deployment(story, "api", 2)
    assert ending(story).verdict == verdict


@pytest.mark.parametrize(
    ("said", "verdict"), [(0, "fail"), (1, "pass"), (3, "pass"), (4, "pass"), (5, "fail")]
)
def test_with_two_workloads_only_bounds_are_judged_and_that_is_said(said, verdict):
    story = widget({"readyReplicas": said})
    deployment(story, "api", 3)
    deployment(story, "exporter", 1)
    result = ending(story)
    assert result.verdict == verdict
    assert "--kinds" in left_out(result)["the exact counts of Widgets.example.com"]


@pytest.mark.parametrize(("said", "verdict"), [(0, "pass"), (1, "pass"), (2, "fail")])
def test_through_another_custom_resource_only_too_many_is_wrong(said, verdict):
    story = widget({"readyReplicas": said})
    story.new(o.Custom, "part", "w", of="Part.example.com")
    story.pod("p", "part", ready=True)
    assert ending(story).verdict == verdict


def test_a_helper_job_does_not_loosen_the_count():
    def verdict(said):
        story = with_pods({"readyReplicas": said})
        story.workload(Job, "backup", owner="w", replicas=1, status={"active": 1, "ready": 1})
        story.pod("backup-0", "backup", ready=True)
        return ending(story).verdict

    assert [verdict(said) for said in (1, 2, 3, 4)] == ["fail", "pass", "pass", "fail"]


def test_an_operator_that_repeats_its_deployments_lie_is_not_blamed_for_it():
    story = widget({"readyReplicas": 1})
    deployment(story, "api", 3, says=1)
    assert {f.kind for f in ending(story).findings} == {"Deployment", "ReplicaSet"}


def test_an_owner_need_not_be_marked_as_the_controller():
    story = widget({"readyReplicas": 0})
    story.pod(
        "p",
        None,
        ready=True,
        owners=(o.Owner("Widget", "w", story.objects["w"].uid, group="example.com"),),
    )
    assert wrong(ending(story)) == {("Widget", "readyReplicas", 0, 1)}


@pytest.mark.parametrize(("promised", "verdict"), [((), "pass"), (("readyReplicas",), "fail")])
def test_an_absent_count_is_zero_only_where_the_kind_has_it(promised, verdict):
    assert ending(with_pods({"replicas": 3}, served={"promised": promised})).verdict == verdict


def test_without_a_status_subresource_the_generation_means_nothing():
    result = ending(
        with_pods({"replicas": 3, "observedGeneration": 0}, served={"has_status": False})
    )
    assert result.verdict == "pass"
    assert f"{KEY}.observedGeneration" in left_out(result)


def test_other_fields_are_listed():
    result = ending(with_pods({"replicas": 3}, served={"written": ("Synced", "url", "replicas")}))
    assert f"{KEY}.Synced, {KEY}.url" in left_out(result)


def test_a_kind_that_owns_no_pod_may_be_counting_something_else():
    result = ending(widget({"readyReplicas": 3}, served={"owns_pods": False}))
    assert (result.verdict, result.findings) == ("inconclusive", ())


def test_a_resource_that_is_being_deleted_is_let_be():
    story = with_pods({"replicas": 3})
    story.status("w", replicas=3)
    story.at(5).terminate("w")
    story.remove("p0")
    assert story.judge(20).verdict == "pass"


def test_available_waits_for_min_ready_seconds():
    def verdict(at):
        story = with_pods(
            {"availableReplicas": 2}, min_ready=10, numbers={"spec.minReadySeconds": 10}
        )
        return ending(story.at(at), 30).verdict

    assert [verdict(at) for at in (2, 11.5, 20)] == ["fail", "pass", "fail"]


def test_a_namesake_of_a_built_in_kind_gets_none_of_its_known_bugs():
    story = with_pods({"readyReplicas": 1}, key="StatefulSet.example.com", story=Story("1.24.3"))
    story.refuse("w", message="exceeded quota: cap")
    (finding,) = [f for f in ending(story).findings if f.rule == "stale"]
    assert (finding.kind, finding.group, finding.standing.link) == (
        "StatefulSet",
        "example.com",
        None,
    )


@pytest.mark.parametrize(
    ("trouble", "verdict"),
    [(NOT_SERVED, "pass"), ("this account may not read them", "inconclusive")],
)
def test_what_happens_out_of_sight_is_no_finding(trouble, verdict):
    story = with_pods({"readyReplicas": 2})
    story.status("w", readyReplicas=2)
    story.add(replace(story.records[2], t=5, trouble=trouble))
    story.at(6).ready("p2")
    result = story.judge(20)
    assert (result.verdict, result.findings) == (verdict, ())


@pytest.mark.parametrize(("first_step", "verdict"), [(12, "pass"), (50, "fail")])
def test_an_operator_gets_a_bounded_time_to_start(first_step, verdict):
    story = with_pods({"readyReplicas": 3})
    story.status("w", readyReplicas=2)
    story.add(r.Action(4, "restart", r.Subject(r.OPERATOR, "python")))
    story.at(5).ready("p2")
    assert ending(story.at(first_step), 60).verdict == verdict


def test_a_false_write_fails_though_it_is_put_right_at_once():
    story = Story()
    story.add(r.Action(0.7, "start", r.Subject(r.OPERATOR, "python")))
    story = with_pods({"readyReplicas": 2}, story=story)
    story.at(2).status("w", readyReplicas=5)
    assert [f.rule for f in ending(story).findings] == ["invented"]


def test_once_it_has_taken_a_step_it_is_held_to_the_allowed_lag():
    story = Story()
    story.add(r.Action(0.7, "start", r.Subject(r.OPERATOR, "python")))
    story = with_pods({"readyReplicas": 3}, story=story)
    story.status("w", readyReplicas=2)
    story.at(2).ready("p2")
    assert ending(story.at(8)).verdict == "fail"


@pytest.mark.parametrize(("age", "verdict"), [(0, "pass"), (100, "fail")])
def test_the_garbage_collector_takes_half_a_minute_to_learn_of_a_kind(age, verdict):
    story = with_pods({"replicas": 3}, served={"created": EPOCH - age})
    story.status("w", replicas=3)
    story.at(5).remove("w")
    assert story.judge(25).verdict == verdict
