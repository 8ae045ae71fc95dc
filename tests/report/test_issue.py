"""issue.md: what it claims about a bug, and that GitHub will take it."""

from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt
from msgspec.structs import replace

from podtruth.check.finding import Standing
from podtruth.check.known.catalogue import entry
from podtruth.history.file import read_history
from podtruth.history.records import Action, Subject
from podtruth.kube.manifest.editing import merged, stock
from podtruth.report.bundle.issue import render_issue
from podtruth.report.bundle.repro import recipe_for
from podtruth.results.evidence import judged
from tests.report.test_bundle import lying

BUGS = Path(__file__).parents[1] / "seeded" / "bugs"


def issue(history, **changes):
    case, result = judged(history)
    result = replace(result, findings=tuple(replace(f, **changes) for f in result.findings))
    return render_issue(case, result, recipe_for(case, result))


def issue_of(bug):
    return issue(read_history(BUGS / f"{bug}.jsonl.gz"))


def test_a_reported_bug_gets_a_comment_for_its_issue():
    advice, _, text = issue_of("statefulset-availability-late").partition("\n---\n")
    assert "comment on <https://github.com/kubernetes/kubernetes/issues/113878>" in advice
    assert "v1.30.3" in text
    assert "/sig" not in text


def test_an_unreported_bug_gets_a_new_issue_and_is_not_called_known():
    text = issue_of("daemonset-ignores-taint")
    assert f"\n# {entry('daemonset-ignores-taint').title}\n" in text
    assert "[the source, daemon_controller.go](https://" in text
    assert "\n/sig apps\n" in text
    assert "known bug" not in text.lower()
    assert "reported" not in text


def test_a_pitfall_says_that_it_is_meant():
    bug = entry("daemonset-frozen-while-deleted")
    text = issue(lying(), standing=Standing("pitfall", (bug.id,), bug.link))
    assert text.startswith("Kubernetes does this on purpose")
    assert f"[the source, daemon_controller.go]({bug.url})" in text


@pytest.mark.parametrize(
    ("changes", "lines"),
    [
        ({"kind": "Service"}, ["/sig network"]),
        ({"kind": "ResourceQuota"}, ["/sig api-machinery"]),
        ({"rule": "cascade"}, ["/sig api-machinery"]),
        ({"kind": "Pod"}, ["/sig node"]),
        ({"kind": "Widget", "group": "example.com"}, []),
    ],
)
def test_the_sig_follows_the_finding(changes, lines):
    text = issue(lying(), **changes)
    assert [line for line in text.splitlines() if line.startswith("/sig")] == lines


def test_a_report_is_about_the_one_bug_that_its_scenario_aims_at():
    history = read_history(BUGS / "job-ends-before-its-pods.jsonl.gz")
    assert len({finding.bug for finding in judged(history)[1].findings}) > 1
    text = issue(history)
    assert "terminating said 1" in text
    assert "ready said" not in text


def test_the_steps_hold_the_manifests():
    tokens = MarkdownIt().parse(issue_of("budget-misses-scaling"))
    manifests = [yaml.safe_load(t.content) for t in tokens if t.info == "yaml" and t.level]
    assert [manifest["kind"] for manifest in manifests] == ["StatefulSet", "PodDisruptionBudget"]


def test_a_long_scenario_still_fits_into_an_issue():
    history = lying()
    for n in range(200):
        raw = merged(stock("job.yaml"), {"metadata": {"name": f"job-{n}"}})
        history.records.append(Action(1, "apply", Subject("Job", f"job-{n}"), {"manifest": raw}))
    text = issue(history)
    assert len(text) < 65_536
    assert "too long to show" in text
    assert "### Kubernetes version" in text
