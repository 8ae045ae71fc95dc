"""Bundles: what they hold, and what happens to a stranger's."""

import json
import os
import zipfile
from xml.etree import ElementTree

import pytest
import yaml
from markdown_it import MarkdownIt
from msgspec.structs import replace

from podtruth.check.reasons import Code, Reason
from podtruth.check.result import VERDICTS, Results, ScenarioResult
from podtruth.history.file import encode_history
from podtruth.history.records import Action, Subject, Wait
from podtruth.kube.manifest.editing import merged, stock
from podtruth.kube.manifest.scrub import scrubbed
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.report.bundle import writer
from podtruth.report.bundle.issue import render_issue
from podtruth.report.bundle.repro import recipe_for
from podtruth.report.junit import render_junit
from podtruth.report.summary import render_summary
from podtruth.report.timeline import portion
from podtruth.report.timeline.page import render_timeline
from podtruth.results.evidence import judged
from tests.commands import podtruth, scenarios
from tests.story import Story, healthy_replica_set

HOSTILE = "x'; touch pwned; '$(touch pwned)`touch pwned`\n```\n@all <img src=x>|"


def lying(name="rs", until=None):
    story = Story()
    story.header = replace(story.header, scenario=f"suites/test_x.py::test_{name}")
    raw = stock("replicaset.yaml")
    raw = merged(raw, {"metadata": {"name": name}})
    story.add(Action(0.9, "apply", Subject("ReplicaSet", name), {"manifest": scrubbed(raw)}))
    healthy_replica_set(story)
    story.add(Wait(1.5, 1, name, True, story.subject("rs"), {"ready": 2}))
    story.at(2).status("rs", readyReplicas=7)
    if until:
        story.at(until).status("rs", readyReplicas=2)
    story.records = [
        replace(r, object=replace(r.object, name=name))
        if getattr(r, "object", None) and r.object.name == "rs"
        else r
        for r in story.records
    ]
    return story.history(6)


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    (folder / "history.jsonl").write_bytes(encode_history(lying()))
    assert podtruth("check", "history.jsonl", "--out", "out", cwd=folder).returncode == 1
    return folder / "out" / scenarios(folder / "out")["test_rs"]["bundle"]


def rezipped(bundle, target, prefix="", **changes):
    with zipfile.ZipFile(bundle) as old, zipfile.ZipFile(target, "w") as new:
        for name, content in ({n: old.read(n) for n in old.namelist()} | changes).items():
            new.writestr(prefix + name, content)
    return target


def test_a_bundle_holds_what_a_bug_report_needs(bundle):
    with zipfile.ZipFile(bundle) as archive:
        assert set(archive.namelist()) == {
            "bundle.json",
            "issue.md",
            "timeline.png",
            "timeline.html",
            "repro.sh",
            "manifests.yaml",
            "history.jsonl",
        }
        assert yaml.safe_load(archive.read("manifests.yaml"))["kind"] == "ReplicaSet"
        assert b"### What did you expect to happen?" in archive.read("issue.md")


@pytest.mark.parametrize("prefix", ["", "unpacked/"])
def test_a_bundle_is_judged_and_drawn_again(bundle, tmp_path, prefix):
    copy = rezipped(bundle, tmp_path / "b.zip", prefix)
    assert podtruth("check", copy, "--out", "out", cwd=tmp_path).returncode == 1
    again, first = scenarios(tmp_path / "out")["test_rs"], scenarios(bundle.parents[1])["test_rs"]
    assert again == first
    assert (tmp_path / "out" / again["timeline"]).is_file()


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"../escape": "x"}, "leads out"),
        ({"/etc/escape": "x"}, "leads out"),
        ({"bundle.json": '{"format": 2}'}, "Upgrade podtruth"),
        ({"bundle.json": "["}, "damaged"),
        ({"history.jsonl": "nonsense"}, "not a podtruth history"),
        ({f"f{n}": "" for n in range(1001)}, "over the limit"),
        (None, "truncated"),
    ],
    ids=["parent", "absolute", "newer", "index", "history", "many", "truncated"],
)
def test_a_bad_bundle_is_refused(bundle, tmp_path, changes, complaint):
    bad = rezipped(bundle, tmp_path / "b.zip", **changes or {})
    if changes is None:
        bad.write_bytes(bad.read_bytes()[:5000])
    done = podtruth("check", bad, cwd=tmp_path)
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr
    assert list(tmp_path.iterdir()) == [bad]


def test_an_oversized_bundle_sheds_its_page_first(monkeypatch, tmp_path):
    history = lying()
    monkeypatch.setattr(writer, "MAX_BYTES", 500_000)
    noise = os.urandom(1_000_000)

    (tmp_path / "b.zip").write_bytes(writer.make_bundle(history, *judged(history), b"", noise, ""))
    with zipfile.ZipFile(tmp_path / "b.zip") as archive:
        assert json.loads(archive.read("bundle.json"))["too_large"] == ["timeline.html"]
        assert "history.jsonl" in archive.namelist()


def test_hostile_names_stay_text_in_markdown():
    history = lying(HOSTILE)
    case, result = judged(history)
    summary = render_summary(Results(cluster=history.header.cluster, scenarios=(result,)))
    for text in (render_issue(case, result, recipe_for(case, result)), summary):
        html = MarkdownIt().enable("table").render(text)
        outside_code = "".join(part.rpartition("</code>")[2] for part in html.split("<code"))
        assert "@all" in html
        assert "@all" not in outside_code
        assert "<img" not in html


@pytest.mark.parametrize("strict", [False, True])
def test_junit_tells_the_five_verdicts_apart(strict):
    each = tuple(
        ScenarioResult(id=f"a.py::{v}", verdict=v, reasons=(Reason(Code.ERROR, "\x00<&"),))
        for v in VERDICTS
    )
    results = Results(cluster=Story().header.cluster, strict=strict, scenarios=each)
    cases = ElementTree.fromstring(render_junit(results)).iter("testcase")
    assert [[(e.tag, e.get("type")) for e in case[1:]] for case in cases] == [
        [("failure", "fail")],
        [("error", "inconclusive")],
        [("failure" if strict else "skipped", "known")],
        [],
        [("skipped", "skipped")],
    ]


def test_report_refuses_a_path_that_leaves_the_folder(bundle, tmp_path):
    results = json.loads((bundle.parents[1] / "results.json").read_text())
    results["scenarios"][0]["bundle"] = "../../secret"
    (tmp_path / "results.json").write_text(json.dumps(results))
    done = podtruth("report", tmp_path, cwd=tmp_path)
    assert (done.returncode, "leads out" in done.stderr) == (2, True), done.stderr


def test_a_very_long_history_is_drawn_around_its_finding(monkeypatch):
    story = healthy_replica_set(Story())
    story.workload(ReplicaSet, "unrelated", namespace="ns")
    for t in range(5, 1000):
        story.at(t).change("p1", restarts=t)
        if t == 700:
            story.status("rs", readyReplicas=7)
    history = story.history(1001)
    monkeypatch.setattr(portion, "MAX_WRITES", 200)
    case, result = portion.portion(history, *judged(history))
    assert [life.name for life in case.workloads] == ["rs"]
    assert case.replay.start < 700 < case.replay.end < 900
    assert "only some workloads" in render_timeline(case, result)
