"""The revisions, claims and pods that a StatefulSet or a DaemonSet must keep right."""

import pytest

from podtruth.history import objects as o
from podtruth.history import records as r
from tests.known.set_stories import complete, delete, pending_without_its_claim, update, wake
from tests.story import LABELS, Story, daemon_set, honest, old_pod, revision, stateful_set

both = pytest.mark.parametrize("make", [stateful_set, daemon_set])
POD_NAME = "statefulset.kubernetes.io/pod-name"


def bugs(story, end, rule):
    return [finding.bug for finding in story.findings(end, rule)]


def first_revision(story):
    return "r1" if "r1" in story.objects else "web-t1"


@pytest.mark.parametrize(("ready_at", "found"), [(11, False), (13, True)])
def test_an_update_is_complete_only_once_its_pod_is_ready(ready_at, found):
    story = stateful_set(Story(), 1)
    new = update(story.at(10), "web")
    story.remove("web-0")
    story.pod("web-0", "web", revision=new)
    for t in sorted((ready_at, 12)):
        story.at(t).ready("web-0") if t == ready_at else complete(story.at(t), "web")
        honest(story, "web")
    fields = [(f.rule, f.field, f.bug) for f in story.judge(30).findings]
    assert fields == [("invented", "currentRevision", None)] * found


@pytest.mark.parametrize("completes", [True, False])
def test_a_controller_may_or_may_not_see_an_update_that_was_complete_for_a_moment(completes):
    story = stateful_set(Story(), 1)
    new = update(story.at(10), "web")
    story.remove("web-0")
    story.pod("web-0", "web", revision=new, ready=True)
    if completes:
        complete(honest(story, "web"), "web")
    story.unready("web-0")
    assert honest(story, "web").judge(30).verdict == "pass"


def test_a_set_whose_current_revision_is_deleted_takes_the_templates():
    story = stateful_set(Story(), 1)
    update(story.at(10), "web", partition=1)
    delete(story.at(20), "r1")
    complete(story, "web")
    assert story.judge(40).verdict == "pass"


@pytest.mark.parametrize(
    ("ordered", "stopping", "missing", "owed"),
    [(True, 2, 0, True), (True, 0, 2, False), (False, 0, 2, True)],
)
def test_a_stopping_pod_holds_up_only_what_comes_after_it(ordered, stopping, missing, owed):
    story = stateful_set(Story(passive=True), 3, ordered=ordered)
    story.at(10).terminate(f"web-{stopping}", ready=False)
    story.remove(f"web-{missing}")
    assert bool(honest(story, "web").findings(60, "progress")) == owed


@pytest.mark.parametrize("cause", ["broken", "without its claim"])
def test_a_stuck_pod_does_not_excuse_one_that_is_missing_below_it(cause):
    story = stateful_set(Story(passive=True), 1, replicas=2, claims=("data",))
    if cause == "broken":
        story.pod("web-1", "web", revision=revision(story, "web", "t0"))
    else:
        story.pod("web-1", "web", revision="r1", ready=True, claimed=())
    story.at(5).remove("web-0")
    assert bugs(honest(story, "web"), 60, "progress") == [None]


def test_a_partition_is_forgotten_only_at_zero_replicas():
    story = stateful_set(Story(), 1)
    new = update(story.at(10), "web", partition=1)
    delete(story.at(20), "web-0")
    complete(honest(story, "web"), "web")
    story.pod("web-0", "web", revision=new)
    assert bugs(story, 21, "order") == [None]


@pytest.mark.parametrize(
    ("version", "woken", "bug"),
    [
        ("1.24.3", True, "statefulset-never-remakes-claim"),
        ("1.34.3", False, "statefulset-ignores-changed-child"),
        ("1.34.3", True, None),
    ],
)
def test_a_pending_pods_claim_is_made_again(version, woken, bug):
    story = pending_without_its_claim(Story(version))
    if woken:
        wake(story.at(12), "web")
    assert bugs(story, 40, "claim-repair") == [bug]
    story.at(13).new(o.PersistentVolumeClaim, "data-web-0")
    assert not story.findings(40, "claim-repair")


def test_a_claim_that_cannot_be_seen_or_is_refused_is_not_owed():
    story = pending_without_its_claim(Story(passive=True))
    story.add(r.Unwatched(0, "PersistentVolumeClaim", False, "forbidden"))
    assert not story.findings(40, "claim-repair")
    story = pending_without_its_claim(Story(audited=True)).keep_refusing("web", 40, "denied")
    assert not story.findings(40, "claim-repair")


@pytest.mark.parametrize(
    ("woken", "bug"), [(False, "statefulset-ignores-changed-child"), (True, None)]
)
def test_a_claims_owners_are_put_right(woken, bug):
    story = stateful_set(Story(), 1, claims=("data",), deletes_claims=("whenDeleted",))
    story.new(o.PersistentVolumeClaim, "data-web-0", "web")
    story.at(10).change("data-web-0", owners=())
    if woken:
        wake(story.at(12), "web")
    assert bugs(story, 40, "claim-repair") == [bug]


@pytest.mark.parametrize("label", [{}, {POD_NAME: "another"}])
@pytest.mark.parametrize(
    ("ordered", "first_ready", "found"), [(True, True, 1), (True, False, 0), (False, False, 1)]
)
def test_a_pods_identity_is_put_right_in_its_turn(label, ordered, first_ready, found):
    story = stateful_set(Story(), 2, ordered=ordered)
    labels = LABELS | {"controller-revision-hash": "r1"}
    story.change("web-1", labels=labels | {POD_NAME: "web-1"})
    story.change("web-0", ready=first_ready)
    story.at(10).change("web-1", labels=labels | label)
    assert not story.findings(18, "identity")
    assert len(story.findings(30, "identity")) == found


@both
def test_a_deleted_revision_is_made_again(make):
    story = make(Story(), 1, "web", history_limit=10)
    delete(story.at(10), name := first_revision(story))
    wake(story.at(12), "web")
    assert bugs(story, 30, "revision-history") == [None]
    story.new(o.ControllerRevision, name, "web", template="t1", labels=story.objects[name].labels)
    assert story.judge(30).verdict == "pass"


@both
@pytest.mark.parametrize(("limit", "found"), [(1, 1), (2, 0), (None, 0)])
def test_revisions_beyond_the_limit_are_deleted_and_no_others(make, limit, found):
    story = make(Story(), 1, "web", history_limit=limit)
    for template in ("a", "b"):
        story.new(o.ControllerRevision, template, "web", template=template)
    assert len(story.findings(30, "revision-history")) == found
    story.at(5).remove("a")
    assert not story.findings(30, "revision-history")
    assert len(story.findings(30, "revision-pruning")) == (limit == 2)


@pytest.mark.parametrize(("passive", "found"), [(False, 1), (True, 0)])
def test_a_revision_that_a_pod_uses_is_kept(passive, found):
    story = stateful_set(Story(passive=passive), 1, history_limit=0, strategy="OnDelete")
    update(story.at(10), "web")
    story.at(20).remove("r1")
    assert len(story.findings(30, "revision-pruning")) == found


@both
@pytest.mark.parametrize(
    ("strategy", "by", "found"),
    [("OnDelete", True, 1), ("OnDelete", False, 0), ("RollingUpdate", True, 0)],
)
def test_nothing_is_updated_under_on_delete(make, strategy, by, found):
    story = make(Story(audited=True), 1, "web", strategy=strategy)
    update(story.at(10), "web")
    story.add(r.Deletion(10.1, "web-0", story.objects["web"].kind if by else ""))
    story.at(10.1).terminate("web-0")
    assert len(story.findings(30, "needless-deletion")) == found


@pytest.mark.parametrize(
    ("make", "spec", "right"),
    [
        (daemon_set, {"strategy": "OnDelete"}, {"new"}),
        (stateful_set, {"strategy": "OnDelete"}, {"new"}),
        (stateful_set, {"has_partition": True}, {"new"}),
        (stateful_set, {"has_partition": True, "partition": 1}, {"old"}),
        (stateful_set, {"has_partition": False}, {"old", "new"}),
    ],
)
@pytest.mark.parametrize("given", ["old", "new"])
def test_a_replaced_pod_gets_the_right_revision(make, spec, right, given):
    story = make(Story(), 1, "web", **spec)
    revisions = {"old": first_revision(story), "new": update(story.at(10), "web")}
    delete(story.at(20), "web-0")
    story.pod("web-0", "web", revision=revisions[given], node="n0")
    assert bool(story.findings(30, "pod-revision")) == (given not in right)


@pytest.mark.parametrize(
    ("version", "pause", "limit", "pods", "found"),
    [
        ("1.29.4", 0.1, 1, 3, ["statefulset-parallel-skips-min-ready"]),
        ("1.34.3", 0.1, 1, 3, [None]),
        ("1.34.3", 0.1, 1, 2, []),  # once may be somebody's chance
        ("1.34.3", 5, 1, 3, []),
        ("1.34.3", 0.1, 3, 3, []),
    ],
)
def test_a_watch_sees_an_update_that_skips_min_ready_seconds(version, pause, limit, pods, found):
    story = Story(version, passive=True)
    stateful_set(story, 0, replicas=pods, ordered=False, min_ready=20, max_unavailable=limit)
    for ordinal in range(pods):
        old_pod(story, f"web-{ordinal}", "web", revision="r1")
    new = update(story.at(10), "web")
    for ordinal in reversed(range(pods)):
        story.at(story.t + pause).remove(f"web-{ordinal}")
        story.pod(f"web-{ordinal}", "web", revision=new, ready=True)
    assert bugs(story, story.t + 1, "update-pace") == found


@pytest.mark.parametrize("audited", [True, False])
@pytest.mark.parametrize(
    ("pod", "claim", "lacking"),
    [
        ({}, {}, None),
        ({"labels": LABELS}, {}, f"the label {POD_NAME}"),
        ({"dns_name": ""}, {}, "the hostname web-0 and the subdomain front"),
        ({"claimed": ()}, {}, "a volume for the claim template data"),
        ({}, {"labels": {"disk": "a"}}, "the label app of the selector"),
    ],
)
def test_a_new_pod_and_its_claim_have_their_identity(pod, claim, lacking, audited):
    spec = {"replicas": 1, "claims": ("data",), "service": "front", "match_labels": ("app",)}
    story = stateful_set(Story(audited=audited), 0, **spec)
    story.new(o.PersistentVolumeClaim, "data-web-0", **claim)
    whole = {"labels": LABELS | {POD_NAME: "web-0"}, "dns_name": "web-0.front"}
    story.pod("web-0", "web", **whole | {"claimed": ("data",)} | pod)
    said = [f.what.partition(" without ")[2] for f in story.findings(5, "born-with")]
    assert said == ([lacking] if lacking and audited else [])


@both
@pytest.mark.parametrize(("deleted", "found"), [("a", 0), ("ab", 1)])
def test_one_sync_prunes_no_more_than_the_excess(make, deleted, found):
    story = make(Story(), 1, "web", history_limit=1)
    for template in "ab":
        story.new(o.ControllerRevision, template, "web", template=template)
    story.at(5)
    for template in deleted:
        story.remove(template)
    assert len(story.findings(30, "revision-pruning")) == found


@both
@pytest.mark.parametrize(
    ("back_at", "renumbered_at", "found"), [(20, 28.9, 0), (20, 29.1, 1), (12, 50, 0)]
)
def test_a_revision_that_is_taken_up_again_is_renumbered(make, back_at, renumbered_at, found):
    story = make(Story(), 0, "web")
    story.change(first := first_revision(story), number=1)
    story.change(update(story.at(10), "web"), number=2)
    story.at(back_at).spec("web", template="t1")
    story.at(renumbered_at).change(first, number=3)
    assert len(story.findings(60, "revision-number")) == found


def test_a_claim_that_the_scenario_made_need_not_have_the_selectors_labels():
    spec = {"replicas": 1, "claims": ("data",), "service": "", "match_labels": ("app",)}
    story = stateful_set(Story(audited=True), 0, **spec)
    story.new(o.PersistentVolumeClaim, "data-web-0", labels={})
    story.pod("web-0", "web", labels=LABELS | {POD_NAME: "web-0"}, claimed=("data",))
    assert story.findings(5, "born-with")
    story.add(r.Request(1, "apply", story.subject("data-web-0")))
    assert not story.findings(5, "born-with")
