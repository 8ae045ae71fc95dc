"""Each catalogue entry explains a history of its bug, and none of its near misses."""

import re
from functools import cache
from pathlib import Path

import pytest
from msgspec.structs import replace

from podtruth.check.known.catalogue import catalogue
from podtruth.check.known.entry import UNREPORTED
from podtruth.check.rules import RULES
from podtruth.check.verdict import judge
from podtruth.history.file import read_history
from podtruth.history.records import CONTROLLER_MANAGER, Action, History, Upgrade, Wait
from podtruth.history.replay import Replay
from podtruth.history.steps import FOREVER
from podtruth.model.kinds import KINDS
from tests.known import deployment_stories, near_misses, stories
from tests.seeded import lies

RECORDED = Path(lies.__file__).with_name("bugs")
WAYS = ("size", "duration", "time", "object")
every_bug = pytest.mark.parametrize("bug", catalogue(), ids=lambda bug: bug.id)


class Miss:
    def __init__(self, way=None):
        self.way, self.asked = way, set()

    def __getattr__(self, way):
        self.asked.add(way)
        return way == self.way


def constructed(bug, miss):
    name = bug.id.replace("-", "_")
    if tell := getattr(stories, name, None) or getattr(deployment_stories, name, None):
        story, end = tell(miss)
        return story.history(end)
    return None


@cache
def histories(bug):
    recorded = [read_history(path) for path in sorted(RECORDED.glob(f"{bug.id}.*gz"), reverse=True)]
    return list(filter(None, [constructed(bug, Miss()), *recorded]))


def signs(bug, result):
    return [f for f in (*result.findings, *result.pitfalls) if bug.id in f.standing.bugs]


def assert_fails_by_its_own_rule(bug, history):
    """A story that leaves out a step fails by `progress`, which shows nothing of other bugs."""
    result = judge(history)
    broken = {finding.rule for finding in result.findings if not finding.bug}
    if all(symptom.rule != "progress" for symptom in bug.symptoms):
        broken.discard("progress")
    assert result.verdict == "fail"
    assert broken


@every_bug
def test_an_entry_is_complete(bug):
    assert {s.rule for s in bug.symptoms} <= RULES.keys()
    assert {s.kind for s in bug.symptoms} <= {"Pod", *KINDS}
    assert bug.excuses
    assert bug.workaround
    # Only a report of this very bug is its link. What is by design cites where upstream says so.
    assert (bug.link == UNREPORTED) is (bug.status == "unreported")
    assert bug.url not in bug.related
    assert bug.related or bug.status != "unreported"


@every_bug
def test_an_entry_gives_its_harm_and_cause_in_words_for_a_maintainer(bug):
    for text in (bug.harm, bug.cause):
        assert text.endswith(".")
        assert len(text.split()) >= 6
        assert not re.search(r"podtruth|excuse|scenario|^As ", text)
    assert len({bug.title, bug.harm, bug.cause, bug.workaround}) == 4
    assert re.fullmatch(r"\w+ (pkg|staging)/[\w./]+\.go", " ".join(bug.function))


@every_bug
def test_its_histories_show_it(bug):
    assert histories(bug)
    for history in histories(bug):
        result = judge(history)
        assert result.verdict == ("pass" if bug.pitfall else "known")
        assert signs(bug, result)


@pytest.mark.parametrize("way", WAYS)
@every_bug
def test_a_near_miss_fails(bug, way):
    miss = Miss(way)
    changed = constructed(bug, miss)
    if way in miss.asked:
        assert_fails_by_its_own_rule(bug, changed)
        return
    values = [
        (history, f)
        for history in histories(bug)
        for f in signs(bug, judge(history))
        if RULES[f.rule].sort.is_about_a_value and not f.field.endswith("Revision")
    ]
    if not values:  # a step has no duration, so that miss is the step taken again and again
        assert way == "duration"
        assert_fails_by_its_own_rule(bug, constructed(bug, Miss("size")))
    for history, finding in values:
        if way in ("duration", "time") and Replay(history).lives[finding.uid].gone < FOREVER:
            continue  # nothing can be written to it any more; its other histories cover these
        result = judge(getattr(near_misses, way)(history, finding))
        name = "bystander" if way == "object" else finding.name
        new = {
            f.rule
            for f in result.findings
            if (f.name, f.field, f.bug) == (name, finding.field, None)
        }
        assert result.verdict == "fail"
        assert ("stale" if way == "duration" else finding.rule) in new, finding.message


@every_bug
def test_it_fails_on_a_release_that_has_the_fix(bug):
    history = histories(bug)[-1]
    for release in bug.fixed:
        cluster = replace(history.header.cluster, controller_version=release)
        records = [
            replace(r, version=release) if isinstance(r, Upgrade) else r for r in history.records
        ]
        result = judge(History(replace(history.header, cluster=cluster), records))
        assert not signs(bug, result)
    assert not bug.fixed or result.verdict == "fail"


# No watch sees an embedded controller manager restart.
@pytest.mark.parametrize(
    "path",
    sorted(set(RECORDED.glob("*.gz")) - {RECORDED / "job-deadline-lost.jsonl.gz"}),
    ids=lambda path: path.name,
)
def test_a_watch_knows_what_a_scenario_knows(path):
    """Less what needs a scenario's word: its claims and waits, and who deleted a pod."""

    def found(history, keep=lambda _: True):
        result = judge(history)
        return {
            (f.rule, f.uid, f.field, f.bug) for f in result.findings + result.pitfalls if keep(f)
        }

    def needs_no_scenario(f):
        if f.rule == "progress":
            return "scenario waited" not in f.message
        if f.rule == "budget":
            return f.field != "maxUnavailable"
        return f.rule not in ("claim", "crash", "own-creates", "replaced")

    def is_about_the_manager(record):
        return isinstance(record, Action | Wait) and record.subject == CONTROLLER_MANAGER

    # A watch is not told of a pause, so it cannot know that the controller's cache was old.
    header, records = read_history(path)
    history = History(header, [record for record in records if not is_about_the_manager(record)])
    assert found(history, needs_no_scenario) <= found(lies.as_watched(history)) <= found(history)
