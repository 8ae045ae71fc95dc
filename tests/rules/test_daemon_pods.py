"""Which pods a DaemonSet must remove, which it must keep, and when."""

import pytest

from podtruth.check.patience import decided_at
from podtruth.history import objects as o
from podtruth.history import records as r
from tests.known.set_stories import update
from tests.story import EPOCH, Story, daemon_set, honest, old_pod

POOL = o.Placement(required=(o.Requirement("app", "In", ("x",)),))


def failing(story, *deleted_after):
    """From 10 s on, each pod of n0 fails at once, and is deleted so many seconds later."""
    daemon_set(story, 1).at(10)
    name = "ds-0"
    for number, seconds in enumerate(deleted_after):
        story.change(name, phase="Failed", ready=False)
        honest(story, "ds").at(story.t + seconds).remove(name)
        story.pod(name := f"next-{number}", "ds", node="n0", revision="ds-t1")
        honest(story, "ds")
    return story, name


def left_failed(story, *deleted_after):
    story, name = failing(story, *deleted_after)
    story.change(name, phase="Failed", ready=False)
    return honest(story, "ds")


@pytest.mark.parametrize(("earlier", "due_in"), [((), 0), ((0,), 2), ((0, 1, 2, 4), 16)])
def test_a_failed_pod_is_owed_after_its_back_off(earlier, due_in):
    story = left_failed(Story(), *earlier)
    assert not story.findings(story.t + due_in + 8.9, "failed-pod")
    (finding,) = story.findings(story.t + due_in + 9.1, "failed-pod")
    assert finding.involves == ("n0",)
    assert decided_at(story.history(), story.t) > story.t + due_in + 9


def test_a_new_generation_begins_the_back_off_again():
    story, name = failing(Story(), 0, 1, 2, 4, 8)
    story.spec("ds", min_ready=0)
    honest(story, "ds").change(name, phase="Failed")
    assert honest(story, "ds").findings(story.t + 10, "failed-pod")


def test_a_refused_delete_is_no_finding():
    story = left_failed(Story(audited=True))
    for t in (10.1, 11.1, 13.1, 17.1, 25.1):
        story.add(r.Refused(t, story.objects["ds"].uid, "delete", "denied"))
    assert not story.findings(50, "failed-pod")
    assert story.findings(200, "failed-pod")


@pytest.mark.parametrize(("age", "found"), [(60, False), (4000, True)])
def test_a_watch_allows_for_failures_that_it_did_not_see(age, found):
    story = daemon_set(Story(passive=True).at(0), 1)
    story.records = [x for x in story.records if not named(x, "ds-0")]
    story.change("ds-0", created=EPOCH - age)
    story.at(10).change("ds-0", phase="Failed", ready=False)
    assert bool(honest(story, "ds").findings(100, "failed-pod")) == found
    assert story.findings(1900, "failed-pod")


def named(record, name):
    return isinstance(record, r.Seen) and record.object.name == name


@pytest.mark.parametrize(
    ("waits", "found"), [((0, 1, 2, 4, 8), 0), ((0, 0, 0, 0), 1), ((0, 1, 1, 1, 1), 1)]
)
def test_a_failed_pod_is_not_replaced_within_its_back_off(waits, found):
    story, _ = failing(Story(), *waits)
    assert len(story.findings(60, "failed-pod-backoff")) == found


def test_the_back_off_is_not_judged_across_a_restart_or_under_a_watch():
    story, _ = failing(Story(), 0, 0, 0, 0)
    story.add(r.Wait(10.02, 10.01, "a restart", True, r.CONTROLLER_MANAGER))
    assert not story.findings(60, "failed-pod-backoff")
    assert not failing(Story(passive=True), 0, 0, 0, 0)[0].findings(60, "failed-pod-backoff")


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"labels": {}}, True),
        ({"taints": (o.Taint("x", "NoExecute"),)}, True),
        ({"taints": (o.Taint("x", "NoSchedule"),)}, False),
        ({"taints": (o.Taint("node.kubernetes.io/unreachable", "NoExecute"),)}, False),
    ],
)
def test_a_pod_leaves_only_a_node_that_rules_it_out(change, found):
    story = daemon_set(Story(audited=True), 1, placement=POOL)
    story.at(10).change("n0", **change)
    honest(story, "ds")
    assert not story.findings(18, "stray-pod")
    assert bool(story.findings(30, "stray-pod")) == found

    story.at(15).add(r.Deletion(15, "ds-0", "DaemonSet"))
    story.terminate("ds-0")
    assert not story.findings(30, "stray-pod")
    assert bool(story.findings(30, "needless-deletion")) != found


@pytest.mark.parametrize(
    ("surge", "second", "found"), [(0, "t1", 1), (0, "t2", 1), (1, "t1", 1), (1, "t2", 0)]
)
def test_a_node_keeps_two_pods_only_for_a_surge(surge, second, found):
    story = daemon_set(Story(), 1, max_surge=surge)
    story.at(10).pod("second", "ds", node="n0", revision=f"ds-{second}")
    assert len(story.findings(30, "stray-pod")) == found


@pytest.mark.parametrize(
    ("spec", "owed"),
    [({"max_unavailable": 1}, False), ({"max_unavailable": 2}, True), ({"max_surge": 1}, True)],
)
def test_an_update_waits_for_a_stopping_pod_only_if_that_uses_up_its_limit(spec, owed):
    story = daemon_set(Story(), 3, **spec)
    update(story.at(10), "ds")
    story.terminate("ds-0", ready=False)
    assert bool(honest(story, "ds").findings(60, "progress")) == owed


def test_an_old_pod_that_is_not_ready_is_replaced_at_once():
    story = daemon_set(Story(), 2, max_unavailable=1)
    story.at(10).unready("ds-0")
    update(story, "ds")
    assert story.findings(60, "progress")


@pytest.mark.parametrize(("old_ready", "verdict"), [(True, "fail"), (False, "known")])
def test_a_stopping_pod_hides_only_what_it_lacks_itself(old_ready, verdict):
    story = daemon_set(Story(), 1, max_surge=1)
    old_pod(story, "new", "ds", node="n0", revision=update(story.at(10), "ds"))
    story.terminate("ds-0", ready=old_ready)
    story.status("ds", numberReady=0, numberAvailable=0, numberUnavailable=1)
    assert story.judge(30).verdict == verdict


@pytest.mark.parametrize("missed", ["taint", "deletion"])
def test_a_missed_node_does_not_excuse_the_change_of_another(missed):
    story = daemon_set(Story(), 2, placement=POOL).at(10)
    if missed == "taint":
        story.change("n0", taints=(o.Taint("x", "NoSchedule"),))
    else:
        story.remove("n0")
    assert story.judge(19).verdict == "known"
    story.at(20).change("n1", labels={})
    assert "desiredNumberScheduled" in {f.field for f in story.judge(27).findings if not f.bug}


@pytest.mark.parametrize(("version", "verdict"), [("1.33.4", "known"), ("1.34.3", "fail")])
def test_a_taint_wakes_a_fixed_release_that_already_counts_a_misscheduled_pod(version, verdict):
    story, taints = daemon_set(Story(version), 2), (o.Taint("x", "NoSchedule"),)
    story.at(10).change("n0", taints=taints)
    honest(story, "ds").at(20).change("n1", taints=taints)
    assert story.judge(40).verdict == verdict
