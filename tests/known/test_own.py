import pytest

from podtruth.check.known.catalogue import catalogue
from podtruth.check.known.own import own_entries, read_known
from podtruth.errors import UsageError
from tests.story import Story, healthy_replica_set

ENTRY = """
- id: ours
  title: Our fork is slow
  url: https://tracker.example.com/7
  introduced: [1.34.0]
  symptoms:
    - {rule: stale, kind: ReplicaSet, field: fullyLabeledReplicas, direction: high,
       max_size: 1, max_seconds: 8}
"""


def read(tmp_path, text):
    (tmp_path / "known.yaml").write_text(text)
    return read_known([str(tmp_path / "known.yaml")])


@pytest.mark.parametrize(
    ("version", "end", "verdict"),
    [("1.34.3", 12, "known"), ("1.34.3", 30, "fail"), ("1.33.4", 12, "fail")],
)
def test_a_teams_entry_holds_within_its_caps_and_versions(tmp_path, version, end, verdict):
    story = healthy_replica_set(Story(version, known=read(tmp_path, ENTRY)))
    story.at(5).scale("rs", 1)
    story.change("p0", ready=False, deleting=True)
    story.status("rs", replicas=1, readyReplicas=1, availableReplicas=1)
    assert story.judge(end).verdict == verdict


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("max_size: 1, ", "", "needs a `circumstance`"),
        ("ReplicaSet", "Replicaset", "`kind` is one of"),
        ("[1.34.0]", "[soon]", "not a Kubernetes version"),
        ("[1.34.0]", "[1.34]", "introduced"),
        ("https:", "javascript:", "url"),
        ("id: ours", "id: job-deadline-lost", "is taken"),
        ("title", "titel", "titel"),
        ("max_size: 1", "circumstance: owner-scaled", "only `stale` in a PodDisruptionBudget"),
    ],
)
def test_a_bad_entry_is_refused(tmp_path, old, new, complaint):
    with pytest.raises(UsageError, match=f"known.yaml, line 2.*{complaint}"):
        read(tmp_path, ENTRY.replace(old, new))


def test_a_list_stands_for_a_symptom_an_element_and_their_number_is_limited():
    symptom = {"rule": "stale", "kind": "Job", "max_size": 1, "max_seconds": 5}
    entry = {"id": "x", "title": "X", "url": "https://example.com", "reported": False}
    listed = symptom | {"field": ["active", "ready"], "direction": ["low", "high"]}
    (bug,) = own_entries([entry | {"symptoms": [listed]}], "here")
    assert len({(s.field, s.direction) for s in bug.symptoms}) == 4
    assert (bug.status, bug.link) == ("unreported", "https://example.com")
    vast = listed | {"max_size": [*range(10_000)], "max_seconds": [*range(1, 10_000)]}
    with pytest.raises(UsageError, match="length <= 500"):
        own_entries([entry | {"symptoms": [vast]}], "here")


def test_an_entry_that_is_by_design_changes_no_verdict(tmp_path):
    known = read(tmp_path, ENTRY.replace("  introduced", "  status: by-design\n  introduced"))
    story = healthy_replica_set(Story(known=known))
    story.at(5).change("p0", ready=False, deleting=True)
    story.status("rs", replicas=1, readyReplicas=1, availableReplicas=1)
    result = story.judge(12)
    assert (result.verdict, result.findings, [f.bug for f in result.pitfalls]) == (
        "pass",
        (),
        ["ours"],
    )


def test_every_released_circumstance_can_still_be_borrowed():
    released = """just-created revision-advanced-while-short revision-advanced-at-zero
    replaced-by-hand other-revision-deleted ready-taken-for-available
    surplus-not-yet-available surplus-never-rechecked surplus-stands-in
    creates-refused surplus-behind-a-refusal timer-dropped timer-postponed
    timer-skipped young-pod-spared pod-deselected owner-scaled namesake-just-deleted
    name-taken backing-off finished-pod-removed suspended-with-nothing-to-do resumed
    failing-repeatedly deadline-after-a-restart succeeded-pod-kept failed-pod-held
    finished-pod-left broken-pod-replaced surge-beside-a-stray node-tainted
    ownerless-pod-selected status-rewritten"""
    assert set(released.split()) <= {
        name for bug in catalogue() for name in bug.circumstance.split()
    }
