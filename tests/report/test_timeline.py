"""The view and the picture, and the stories that the browser tests share."""

import io
import json
import re
from pathlib import Path

import pytest
from msgspec.structs import replace
from PIL import Image, ImageColor

from podtruth.check.case import Case
from podtruth.check.verdict import judge_case
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.history.file import read_history
from podtruth.history.replay import Replay
from podtruth.history.steps import FOREVER, Steps
from podtruth.model.counting import UNDEFINED, Between, Truth
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.report.moments import around
from podtruth.report.timeline.canvas import LEFT, RIGHT
from podtruth.report.timeline.page import render_timeline
from podtruth.report.timeline.picture import caption, render_picture
from podtruth.report.timeline.picture_rows import WRONG
from podtruth.report.timeline.view import build_view
from tests.story import Story, counted, healthy_replica_set, stateful_set

HOSTILE = "</script><!--<img src=x onerror=alert(1)>\"'\u202e\u200f"


def judged(history):
    case = Case(Replay(history))
    return case, judge_case(case)


def eleven_milliseconds():
    """Two minutes in which one write omits the three pods that were created for it."""
    story = stateful_set(Story(extra_rules=("own-creates",)), 1, ordered=False).at(60)
    story.add(r.Action(60, "scale", story.subject("web"), {"spec": {"replicas": 4}}))
    story.spec("web", replicas=4)
    for ordinal in (1, 2, 3):
        story.at(60 + 0.006 * ordinal).pod(f"web-{ordinal}", "web", revision="r1")
    story.at(60.024).status("web", observedGeneration=2)
    story.at(60.035).status("web", replicas=4, currentReplicas=4, updatedReplicas=4)
    story.records += [r.Sample(tenth / 10 - 0.005) for tenth in range(6, 1200)]
    return story.history(120)


def two_findings():
    story = healthy_replica_set(Story())
    story.at(10).unready("p0")
    story.at(15).status("rs", **counted(2, ready=1))
    story.at(50).ready("p0")
    story.status("rs", **counted(2, ready=2, available=1))
    story.at(54).status("rs", **counted(2))
    return story.history(100)


def crowd():
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=500, min_ready=0)
    for n in range(600):
        story.at(2 + n / 10)
        if n < 500:
            story.pod(f"rs-x{n:03}", "rs")
        if n >= 100:
            story.ready(f"rs-x{n - 100:03}")
        story.status("rs", **counted(min(n + 1, 500), ready=max(n - 99, 0)))
    story.at(70).change("rs-x250", ready=False, restarts=1)
    return story.history(90)


def hostile():
    story = Story(promise=HOSTILE, started=HOSTILE)
    cluster = replace(story.header.cluster, provider=HOSTILE, nodes=HOSTILE)
    story.header = replace(story.header, scenario=HOSTILE, cluster=cluster)
    story.workload(ReplicaSet, HOSTILE, replicas=1)
    story.pod(f"pod{HOSTILE}", HOSTILE, ready=True, node=HOSTILE)
    story.change(f"pod{HOSTILE}", phase=HOSTILE, ready=False)
    about = o.Owner("ReplicaSet", HOSTILE, story.objects[HOSTILE].uid)
    story.at(5).new(o.Event, "event", about=about, reason=HOSTILE, message=HOSTILE)
    story.add(r.Action(2, HOSTILE, story.subject(HOSTILE)))
    story.add(r.Wait(4, 3, HOSTILE, met=False, reason=HOSTILE))
    story.add(r.Note(4, HOSTILE))
    return story.history(10)


def every_state():
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=1, min_ready=2)
    story.pod("p", "rs")
    story.pod("bare", None)
    story.at(2).change("p", phase="Running")
    story.at(3).ready("p")
    story.at(6).change("p", ready=False, restarts=1)
    story.at(7).terminate("p")
    story.change("bare", phase="Failed")
    story.at(8).change("p", phase="Succeeded")
    story.at(9).remove("p")
    story.remove("rs")
    return story.history(10)


def _with(*records, end=20):
    story = healthy_replica_set(Story())
    story.records += records
    return story.history(end)


def _undecided():
    story = healthy_replica_set(Story())
    story.at(5).unready("p0")
    story.add(r.Gap(9, 7, "the watch expired"))
    return story.history(20)


# Each history, with its verdict and something that its page says.
ODD = {
    "empty": (r.History(Story().header, []), "inconclusive", "the history has no end"),
    "only an end": (r.History(Story().header, [r.End(0)]), "inconclusive", "Nothing was recorded"),
    "unfinished": (_with(end=None), "inconclusive", "the run was cut short"),
    "pass": (_with(), "pass", "readyReplicas"),
    "scenario-wide": (_with(r.Predicate(9, "never", "both short", ((4, 5),))), "fail", "1.0 s"),
    "assertion": (_with(r.Abort(20, "assertion", "1 == 2")), "fail", "1 == 2"),
    "undecided": (_undecided(), "inconclusive", "undecided: the watch expired"),
    "every state": (every_state(), "fail", "terminating"),
}


def test_a_brief_finding_fills_a_good_part_of_its_window():
    view = build_view(*judged(eleven_milliseconds()))
    (focus,) = view.findings
    assert focus.lasted == "wrong for 11 ms"
    assert focus.window[0] < view.actions[0].start < focus.start < focus.end < focus.window[1]
    assert focus.window[1] - focus.window[0] < 0.06


def test_one_pod_in_five_hundred_is_singled_out_and_not_flattened_by_the_ramp():
    view = build_view(*judged(crowd()))
    focus = view.findings[0]
    assert view.lanes[focus.closest[0]].name == "rs-x250"
    levels = view.owners[0].tracks[focus.track].levels
    assert min(level.said for level in levels if level.t > focus.window[0]) > 490


def test_lag_before_a_finding_is_not_drawn_as_part_of_it():
    view = build_view(*judged(eleven_milliseconds()))
    track = view.owners[0].tracks[view.findings[0].track]
    assert [(v.said, v.truth, v.found) for v in track.levels[-3:]] == [
        (1, 4, False),
        (1, 4, True),
        (4, 4, False),
    ]


def test_a_lane_follows_a_pod_from_pending_to_gone():
    owned, bare = build_view(*judged(every_state())).lanes
    assert [(round(p.t), p.state, p.restarts) for p in owned.phases] == [
        (1, "pending", 0),
        (2, "running", 0),
        (3, "ready", 0),
        (5, "available", 0),
        (6, "running", 1),
        (7, "terminating", 1),
        (8, "succeeded", 1),
        (9, "gone", 1),
    ]
    assert [phase.state for phase in bare.phases] == ["pending", "failed"]


def test_nothing_is_drawn_past_the_end():
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=1, min_ready=30)
    story.pod("p", "rs", ready=True)
    view = build_view(*judged(story.history(2)))
    assert view.lanes[0].phases[-1].state == "ready"
    assert max(level.t for track in view.owners[0].tracks for level in track.levels) < 2


def with_holes():
    """A field whose truth is undefined from 11 s to 12 s, and that is unset from 13 s to 14 s."""
    case, result = judged(two_findings())
    field = case.fields(case.workloads[0])[result.findings[0].field]
    field.reported = Steps([-FOREVER, 13, 14], [2, None, 2])
    field.truth = Truth(Steps([-FOREVER, 11, 12], [Between(1, 1), UNDEFINED, Between(0, 1)]), "")
    return case, result


def test_a_field_may_be_unset_or_undefined_for_a_while():
    view = build_view(*with_holes())
    track = view.owners[0].tracks[view.findings[0].track]
    holes = [(v.t, v.said, v.truth) for v in track.levels if None in (v.said, v.truth)]
    assert holes == [(11, 2, None), (13, None, 0)]
    assert render_picture(*with_holes()).startswith(b"\x89PNG")


def test_a_mistaken_expectation_does_not_call_the_status_wrong():
    story = healthy_replica_set(Story())
    story.add(r.Expect(5, story.subject("rs"), "replicas", 7))
    (focus,) = build_view(*judged(story.history(10))).findings
    assert focus.lasted == "not as expected for 5.0 s, never recovered"


def test_times_are_drawn_one_step_apart_under_their_own_labels():
    case, result = judged(
        read_history(Path(__file__).parents[1] / "seeded/histories/cronjob.jsonl.gz")
    )
    tracks = [track for owner in build_view(case, result).owners for track in owner.tracks]
    track = next(track for track in tracks if track.name == "lastScheduleTime")
    assert {level.said for level in track.levels} - {None} == {0, 1}
    assert track.label(0) == "never" and track.label(1).endswith(":00")


def test_a_node_has_a_row_only_if_it_was_not_ready_under_a_pod():
    story = Story()
    for node in ("lost", "well", "empty"):
        story.new(o.Node, node, ready="True")
    for node in ("lost", "well"):
        story.pod(f"on-{node}", None, ready=True, node=node)
    story.at(10).change("lost", ready="False")
    story.at(20).change("lost", ready="Unknown")
    story.change("empty", ready="False")
    case, result = judged(story.history(40))
    ((title, marks),) = build_view(case, result).states
    assert title == "Node lost"
    assert [(round(m.end), m.label[6:]) for m in marks] == [
        (10, "True"),
        (20, "False"),
        (40, "Unknown"),
    ]
    assert "had Ready=False and then Unknown, for 30.0 s" in result.findings[0].message
    assert "Node lost: Ready=Unknown" in [m.text for m in around(case, result.findings)]


def test_the_claim_of_a_finding_comes_first_and_tells_its_owners():
    story = stateful_set(Story(), 1, claims=("data",), deletes_claims=("whenDeleted",))
    story.workload(ReplicaSet, "holder")
    for index in range(9):
        story.new(o.PersistentVolumeClaim, f"other-{index}", "holder")
    holder = story.new(o.PersistentVolumeClaim, "data-web-0", "holder").owners
    second = o.Owner("StatefulSet", "web", story.objects["web"].uid)
    story.at(3).change("data-web-0", owners=(*holder, second))
    view = build_view(*judged(story.history(5)))
    rows = dict(view.states[row] for row in view.surroundings)
    assert (len(rows), next(iter(rows))) == (6, "Claim data-web-0")
    assert [mark.label for mark in rows["Claim data-web-0"]] == [
        "owned by ReplicaSet holder",
        "owned by ReplicaSet holder and StatefulSet web",
    ]


def test_nested_detail_of_an_action_stays_off_the_page():
    detail = {"manifest": {"env": "MARKER"}, "spec": {"replicas": 3, "template": {"a": "MARKER"}}}
    page = render_timeline(*judged(_with(r.Action(2, "apply", r.Subject("X", "x"), detail))))
    assert "apply X x replicas=3" in page
    assert "MARKER" not in page


def test_a_resource_version_keeps_every_digit():
    story = Story()
    story.version = 2**60
    page = render_timeline(*judged(healthy_replica_set(story).history(5)))
    data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
    assert data["view"]["owners"][0]["writes"][0][1] == str(2**60 + 1)


def test_pages_are_small():
    assert len(render_timeline(*judged(two_findings()))) < 64_000
    assert len(render_timeline(*judged(crowd()))) < 300_000


def _picture(history):
    return Image.open(io.BytesIO(render_picture(*judged(history))))


def test_the_picture_makes_eleven_milliseconds_wide():
    picture = _picture(eleven_milliseconds())
    shade = ImageColor.getrgb(WRONG)
    widths = [
        sum(picture.getpixel((x, y)) == shade for x in range(LEFT, RIGHT))
        for y in range(0, picture.height, 20)
    ]
    assert max(widths) > (RIGHT - LEFT) / 6


def test_the_picture_states_the_finding_and_the_cluster():
    case, result = judged(eleven_milliseconds())
    headline, _, facts, *_ = (text for text, _, _ in caption(case, result))
    assert headline == result.findings[0].message
    assert facts.startswith("Kubernetes 1.34.3 · embedded · simulated nodes")
    assert "polling missed it" in facts


@pytest.mark.parametrize("name", [*ODD, "hostile", "crowd"])
def test_any_history_has_a_picture_that_fits_a_comment(name):
    history = ODD[name][0] if name in ODD else {"hostile": hostile, "crowd": crowd}[name]()
    picture = _picture(history)
    assert picture.format == "PNG"
    assert 200 < picture.height < picture.width
