"""Histories of a real operator, OpenKruise 1.6.2, as a search shrank them."""

from pathlib import Path

import pytest

from podtruth.check.verdict import judge
from podtruth.history.file import read_history
from tests.report.test_issue import issue


def recorded(name):
    return read_history(Path(__file__).with_name("openkruise") / f"{name}.jsonl.gz")


@pytest.mark.parametrize(
    ("name", "found"),
    [
        ("late-timer", {("CloneSet", "stale", "availableReplicas")}),
        ("cloneset-refused", {("CloneSet", "stale", "availableReplicas")}),
        ("statefulset-refused", {("StatefulSet", "stale", "availableReplicas")}),
        ("orphan", {("StatefulSet", "cascade", "orphan")}),
        ("succeeded", {("StatefulSet", "progress", None)}),
        ("held", set()),
    ],
)
def test_its_bugs_are_found_and_its_wait_for_a_held_pod_is_not_one(name, found):
    assert {(f.kind, f.rule, f.field) for f in judge(recorded(name)).findings} == found


def test_the_report_of_one_has_short_steps_and_a_command_that_would_run_it():
    text = issue(recorded("succeeded"))
    assert "1. Install the operator's CRDs.\n" in text
    assert "CustomResourceDefinition" not in text
    assert "--manifest=YOUR_MANIFEST --operator=YOUR_OPERATOR test_found.py" in text
