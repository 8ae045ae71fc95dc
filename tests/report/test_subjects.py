"""The picture shows what its headline is about. What it says is read as it is drawn."""

from functools import cache
from pathlib import Path

import pytest

from podtruth.check.result import Results
from podtruth.history import objects as o
from podtruth.history.file import read_history
from podtruth.history.records import Action, Subject
from podtruth.report.moments import around, describe_action
from podtruth.report.summary import render_summary
from podtruth.report.timeline.canvas import Canvas
from podtruth.report.timeline.picture import render_picture
from podtruth.report.timeline.picture_rows import RED
from podtruth.report.timeline.view import build_view
from podtruth.results.evidence import judged
from tests.story import Story, healthy_replica_set

TESTS = Path(__file__).parents[1]
EVERY_POD = TESTS / "check/cases/fail/rollout-deletes-every-pod.jsonl.gz"
TAINT = ["taint", "node", "node-1", "key-"]
AGENT = {"kind": "DaemonSet", "metadata": {"name": "agent"}, "spec": {"env": "MARKER"}}


@cache
def seeded(bug):
    return judged(read_history(TESTS / f"seeded/bugs/{bug}.jsonl.gz"))


def kubectl(t, args, *objects):
    detail = {"args": args, "objects": list(objects), "waits": False}
    return Action(t, "kubectl", Subject("Namespace", "ns"), detail)


def lost_node(*records):
    """Its first two states are too short for their labels."""
    story = Story()
    story.new(o.Node, "node-1", ready="True")
    story.pod("bare", None, ready=True, node="node-1")
    story.at(1.5).change("node-1", ready="False")
    story.at(2).change("node-1", ready="Unknown")
    story.records += records
    return story.history(40)


@pytest.fixture
def drawn(monkeypatch):
    """Each text of a picture, with its colour."""

    def drawn(case, result):
        texts = {}

        def note(_, x, y, text, colour=None, *more, **options):
            texts[text] = colour

        monkeypatch.setattr(Canvas, "text", note)
        render_picture(case, result)
        return texts

    return drawn


def test_the_worst_new_finding_leads_with_its_pod_and_its_limit(drawn):
    case, result = judged(read_history(EVERY_POD))
    texts = drawn(case, result)
    assert "p8 was deleted for an update, which left 0 available" in next(iter(texts))
    assert texts["New finding: no known bug explains this"] == texts["pod p8"] == RED
    assert texts["pod p7"] != RED and not any("Known" in text for text in texts)
    assert {"available pods: 0", "limit: at least 9"} <= set(texts)

    summary = render_summary(Results(cluster=case.replay.header.cluster, scenarios=(result,)))
    new, known = summary.splitlines()[-2:]
    assert "**New:**" in new and "pod p8" in new and "upstream" not in new
    assert "also known" in known and "pod p0" in known and "not reported upstream" in known


@pytest.mark.parametrize(
    ("bug", "expected"),
    [
        ("budget-misses-relabelled-pod", ["Pod bare", "not selected by PodDisruptionBudget guard"]),
        ("cronjob-overlooks-success", ["Job tick-29978451"]),
        ("daemonset-ignores-deleted-node", ["Node podtruth-7eb854ae-1", "deleted"]),
        ("daemonset-ignores-taint", ["tainted maintenance:NoSchedule"]),
        ("deployment-old-set-outgrows-replicas", ["revision 1, replicas=6"]),
        ("deployment-surge-omits-stopping-pods", ["pods that run: 4", "limit: at most 2"]),
        ("endpoints-frozen-by-relabelled-slice", ["labelled for Service other"]),
        ("job-deadline-lost-to-namesake", ["Job batch", "made again"]),
        ("orphan-deletion-takes-new-dependents", ["being deleted (orphan)", "owned by nothing"]),
        ("statefulset-on-delete-revision", ["ready and available, revision 2", "true: revision 2"]),
        ("statefulset-parallel-ignores-unready-pod", ["unavailable pods: 2", "limit: at most 1"]),
        ("statefulset-takes-controlled-claim", ["owned by ReplicaSet worker and StatefulSet web"]),
    ],
)
def test_the_picture_has_its_subject(drawn, bug, expected):
    assert set(expected) <= set(drawn(*seeded(bug)))


@pytest.mark.parametrize(
    "bug",
    [
        "daemonset-exceeds-max-unavailable",
        "deployment-removes-available-pod",
        "statefulset-parallel-ignores-unready-pod",
    ],
)
def test_the_chart_of_a_limit_agrees_with_the_headline(bug):
    view = build_view(*seeded(bug))
    focus = view.findings[0]
    level = [level for level in view.limits[focus.limit].levels if level.t <= focus.at][-1]
    assert (level.said, level.truth, level.found) == (focus.reading.said, focus.reading.truth, True)
    (culprit,) = focus.culprits
    assert f"{view.lanes[culprit].name} was deleted" in focus.message


def test_the_picture_labels_every_state_however_short(drawn):
    assert {"Ready=True", "Ready=False", "Ready=Unknown"} <= set(drawn(*judged(lost_node())))


@pytest.mark.parametrize(
    ("args", "objects", "expected"),
    [
        (TAINT, [], "kubectl taint node node-1 key-"),
        (["apply", "-f", "-"], [AGENT], "kubectl apply: DaemonSet agent"),
        (["create", "--filename=-"], [AGENT, 7], "kubectl create: DaemonSet agent, an object"),
        (["patch", "ds", "-p", '{"a": 1}'], [], "kubectl patch ds -p '{\"a\": 1}'"),
        (None, [], "kubectl"),
    ],
)
def test_a_kubectl_step_reads_as_its_command(args, objects, expected):
    assert describe_action(kubectl(1, args, *objects)) == expected


def test_a_kubectl_step_is_whole_in_the_picture_and_the_moments(drawn):
    story = healthy_replica_set(Story())
    story.add(kubectl(9.9, ["apply", "-f", "-"], AGENT))
    story.at(10).unready("p0")
    story.add(kubectl(19.9, TAINT))  # at the right edge
    case, result = judged(story.history(20))
    commands = {"kubectl apply: DaemonSet agent", "kubectl taint node node-1 key-"}
    assert commands <= set(drawn(case, result))
    assert commands <= {m.text.removeprefix("scenario: ") for m in around(case, result.findings)}
