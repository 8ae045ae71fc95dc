"""Phases and conditions, by convention and by definition; and what is said where neither tells."""

import re

import pytest
import yaml
from msgspec.structs import replace

from podtruth.documents import Lines
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.model.custom.definitions import defined
from tests.custom.widgets import KEY, deployment, ending, widget
from tests.story import Story


def saying(words, pods=2, ready=2, status=None, definition="", story=None, **fields):
    """A scenario has applied it."""
    status = status or {}
    served = {"written": (*words, *status), "owns_pods": bool(pods)} | fields.pop("served", {})
    story = widget(status, definition, served=served, story=story, **fields)
    story.add(r.Action(0.9, "apply", story.subject("w")))
    for index in range(pods):
        story.pod(f"p{index}", "w", ready=index < ready)
    story.change("w", words=words, has_status=bool(words or status))
    return story


def phases(result):
    return [finding.message for finding in result.findings if finding.rule == "phase"]


@pytest.mark.parametrize(
    "words", [{"phase": "Running"}, {"state": "ready"}, {"Ready": "True"}, {"Available": "True"}]
)
@pytest.mark.parametrize(("ready", "verdict"), [(1, "pass"), (0, "fail")])
def test_one_that_is_up_has_a_ready_pod(words, ready, verdict):
    assert ending(saying(words, ready=ready), 60).verdict == verdict


def test_running_with_no_pod_at_all_is_false():
    story = saying({"phase": "Running"}, pods=1)
    story.at(5).remove("p0")
    (message,) = phases(ending(story, 60))
    assert "phase said Running while no pod was ready" in message


@pytest.mark.parametrize(("noticed", "verdict"), [(6.5, "pass"), (40, "fail")])
def test_a_phase_may_trail_its_pods_for_a_while(noticed, verdict):
    story = saying({"phase": "Running"}, pods=1)
    story.at(5).unready("p0")
    story.at(noticed).change("w", words={"phase": "Degraded"})
    assert ending(story, 60).verdict == verdict


@pytest.mark.parametrize(("size", "verdict"), [(0, "pass"), (1, "fail")])
def test_one_that_is_scaled_to_zero_may_be_ready(size, verdict):
    story = saying({"Ready": "True"}, pods=1)
    story.at(5).spec("w", replicas=size, numbers={"spec.replicas": size})
    story.remove("p0")
    assert ending(story, 60).verdict == verdict


def test_one_with_no_pods_by_design_may_be_ready():
    assert not ending(saying({"Ready": "True"}, pods=0), 60).findings


def test_pending_for_ever_with_every_pod_ready_is_false():
    story = saying({"phase": "Pending"}, pods=0, served={"owns_pods": True})
    deployment(story, "scheduler", 1)
    story.new(o.Custom, "group", "w", of="Group.example.com")
    story.pod("worker", "group", ready=True)
    (message,) = phases(ending(story, 60))
    assert "phase said Pending while all its pods were ready" in message


@pytest.mark.parametrize("until", [3, 25, 50])
def test_a_slow_operator_is_not_blamed(until):
    story = saying({"phase": "Pending"})
    story.at(until).change("w", words={"phase": "Running"})
    assert ending(story, 60).verdict == "pass"


@pytest.mark.parametrize(
    ("words", "more"),
    [
        ({"phase": "Pending"}, {"explained": True}),
        ({"phase": "Provisioning"}, {}),
        ({"Ready": "False"}, {}),
    ],
)
def test_one_that_may_wait_for_something_else_is_undecided(words, more):
    assert ending(saying(words, **more), 60).verdict == "inconclusive"


@pytest.mark.parametrize(("writes", "verdict"), [(3, "fail"), (4, "inconclusive")])
def test_an_operator_that_keeps_writing_may_be_trying(writes, verdict):
    story = saying({"phase": "Pending"})
    for index in range(writes):
        story.at(10 + 10 * index).change("w")
    assert story.judge(60).verdict == verdict


def test_pending_is_true_while_a_pod_is_not_ready():
    assert not ending(saying({"phase": "Pending"}, ready=1), 60).findings


def test_one_that_was_up_must_come_up_again():
    story = saying({"Ready": "True"}, pods=1)
    story.at(10).unready("p0")
    story.change("w", words={"Ready": "False"})
    story.at(15).ready("p0")
    assert ending(story, 70).verdict == "fail"


EXACT = """
status:
  state:
    values:
      Serving: {count: ready, atLeast: spec.replicas}
      Limping: [{count: ready, atLeast: 1}, {count: ready, below: spec.replicas}]
      Asleep: {count: existing, atMost: 0}
      Running: any
"""


@pytest.mark.parametrize(
    ("word", "ready", "false"),
    [
        ("Serving", 2, False),
        ("Serving", 1, True),
        ("Limping", 2, True),
        ("Limping", 1, False),
        ("Limping", 0, True),
        ("Asleep", 0, True),
        ("Running", 0, False),
    ],
)
def test_a_definition_says_what_each_value_means(word, ready, false):
    story = saying({"state": word}, ready=ready, definition=EXACT, numbers={"spec.replicas": 2})
    assert bool(phases(ending(story, 60))) == false


@pytest.mark.parametrize(("said", "verdict"), [(1, "pass"), (2, "fail")])
def test_a_definition_says_which_pods_are_up_to_date(said, verdict):
    definition = "{updated: {label: rev, equals: status.rev}, status: {fresh: updated}}"
    story = saying({}, status={"fresh": said}, definition=definition, revision="b")
    story.change("p0", labels={"rev": "a"})
    story.change("p1", labels={"rev": "b"})
    assert ending(story).verdict == verdict


def draft_in(result):
    (text,) = re.findall(r"`(\{group.*\})`", " ".join(map(str, result.reasons)))
    assert defined(yaml.safe_load(text), Lines("the draft", None, 0)).key == KEY
    return yaml.safe_load(text)


@pytest.mark.parametrize("status", [{}, {"observedGeneration": 1}])
def test_a_resource_of_which_nothing_was_judged_is_no_pass(status):
    story = saying({"phase": "Humming"}, pods=0, status=status, served={"owns_pods": True})
    deployment(story, "api", 2)
    result = ending(story)
    assert result.verdict == "inconclusive"
    assert draft_in(result)["status"]["phase"]["values"]["Humming"]["atLeast"] == 1


def test_nor_is_it_judged_by_having_been_deleted():
    served = {"scale": "replicas", "promised": ("replicas",), "pruned": ("status.replicas",)}
    story = saying({}, served=served, replicas=2)
    for name in ("w", "p0", "p1"):
        story.at(story.t + 0.5).remove(name)
    assert draft_in(story.judge(20))["pods"] == "owned"


def test_without_owner_references_the_draft_has_the_label():
    story = saying({}, pods=0, counters=("readyNodes",))
    story.pod("p", None, ready=True, labels={"app": "db", "instance": "w"})
    result = ending(story)
    assert "no owner references" in str(result.reasons[0])
    assert draft_in(result)["pods"] == {"labels": "instance={name}"}
    assert draft_in(result)["status"] == {"readyNodes": "ready"}


@pytest.mark.parametrize("passive", [False, True])
@pytest.mark.parametrize(
    ("slip", "named"),
    [
        ({"kind": "Widgets"}, "`kind: Widget`"),
        ({"group": "exmaple.com"}, "`group: example.com`"),
        ({"status": {"readyReplica": "ready"}}, "write readyReplicas"),
    ],
)
def test_a_slip_in_a_definition_neither_passes_nor_fails(slip, named, passive):
    story = saying({}, status={"replicas": 2, "readyReplicas": 2}, story=Story(passive=passive))
    story.header = replace(story.header, kinds=({"group": "example.com", "kind": "Widget"} | slip,))
    result = ending(story)
    assert (result.verdict, named in str(result.reasons[0])) == ("inconclusive", True)


@pytest.mark.parametrize(("said", "verdict"), [(1, "pass"), (2, "fail")])
def test_an_advanced_statefulsets_hooked_pod_is_not_available(said, verdict):
    story = widget({}, key="StatefulSet.apps.kruise.io")
    story.status_to_come = {"replicas": 2, "readyReplicas": 2, "availableReplicas": said}
    story.pod("p0", "w", ready=True)
    story.pod("p1", "w", ready=True, labels={"lifecycle.apps.kruise.io/state": "PreparingUpdate"})
    assert ending(story).verdict == verdict
