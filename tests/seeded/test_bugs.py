"""Each catalogue entry recognises a real history of its bug, and stops at a changed one."""

import gzip
from pathlib import Path

import pytest

from podtruth.history.file import parse_history
from podtruth.judging.verdict import judge
from podtruth.known.catalogue import catalogue
from tests.seeded import lies


def stored(name):
    with gzip.open(Path(__file__).with_name("bugs") / f"{name}.jsonl.gz") as file:
        return parse_history(file, name)


@pytest.mark.parametrize("bug", [bug.id for bug in catalogue()])
def test_a_bug_is_known_until_its_size_field_or_version_changes(bug):
    history = stored(bug)
    result = judge(history)
    assert result.verdict == "known"
    assert bug in {finding.bug for finding in result.findings}
    changed = lies.changed_bugs(history)
    assert [lie[:3] for lie in changed if not lies.caught(lie, judge(lie.history))] == []


@pytest.mark.parametrize(
    "bug", ["daemonset-frozen-by-quota", "job-forgets-deleted-pods", "statefulset-frozen-by-quota"]
)
def test_a_bug_is_known_by_the_route_that_a_search_took(bug):
    result = judge(stored(f"{bug}.explored"))
    assert result.verdict == "known"
    assert bug in {finding.bug for finding in result.findings}
