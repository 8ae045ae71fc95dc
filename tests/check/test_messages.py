"""Every part of a message is true: the values, for how long, and how it ended."""

import json
from datetime import UTC, datetime
from unittest.mock import Mock

import pytest
import yaml
from rich.console import Console

from podtruth.commands import watch
from podtruth.commands.status.answer import TOO_SOON, Look
from podtruth.commands.status.choice import Choice
from podtruth.commands.watch.engine import Watcher
from podtruth.commands.watch.events import Event
from podtruth.commands.watch.live import Live
from podtruth.history import records as r
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.commands import podtruth
from tests.story import Story, counted, healthy_replica_set

FIELD = "fullyLabeledReplicas"


def messages(story, rule, field=FIELD, end=60):
    found = [f.message for f in story.findings(end, rule) if f.field == field]
    return [message.removeprefix("ReplicaSet rs: ") for message in found]


def saying(*values, **header):
    """Two pods, and a count of them that takes a new value every ten seconds."""
    story = healthy_replica_set(Story(**header))
    for number, value in enumerate(values, 1):
        story.at(10 * number).status("rs", **{FIELD: value})
    return story


def test_a_value_has_recovered_only_once_it_is_true():
    first, second = messages(saying(5, 7, 2), "invented")
    assert first.endswith("for 10.0 s, and was then wrong in another way")
    assert second.endswith("for 10.0 s, then recovered")


def test_a_claim_has_not_recovered_while_its_field_is_still_wrong():
    story = healthy_replica_set(Story(), 3)
    story.at(10).unready("p0")
    story.add(r.Expect(story.t, story.subject("rs"), "readyReplicas", 2))
    story.at(20).unready("p1")
    (message,) = messages(story, "claim", "readyReplicas")
    assert message.endswith("for 10.0 s, and was then wrong in another way")


@pytest.mark.parametrize("rule", ["stale", "invented", "claim"])
@pytest.mark.parametrize("slowly", [False, True], ids=["at once", "with a finalizer"])
def test_a_value_does_not_recover_by_being_deleted(rule, slowly):
    story = saying(5)
    story.add(r.Expect(story.t, story.subject("rs"), FIELD, 2))
    story.at(20)
    if slowly:
        story.terminate("rs")
        story.at(21)
    for name in ("rs", "p0", "p1"):
        story.remove(name)
    (message,) = messages(story, rule)
    assert message.endswith(f", for {11 if slowly else 10}.0 s, until it was deleted")


def test_a_claim_whose_object_went_before_it_was_due_tells_of_no_recovery():
    story = saying(5)
    story.add(r.Expect(story.t, story.subject("rs"), FIELD, 7))
    for name in ("rs", "p0", "p1"):
        story.at(max(story.t, 11)).remove(name)
    assert messages(story, "claim") == [
        f"{FIELD} was gone with its object where the scenario expects 7"
    ]


def test_a_value_that_never_was_true_was_not_last_true():
    story = healthy_replica_set(Story())
    story.at(4.6).status("rs", **{FIELD: 5})
    (message,) = messages(story, "invented")
    assert message.startswith(f"{FIELD} was set to 5 while 2 pods")


@pytest.mark.parametrize("value", [0, 5])
def test_nor_was_one_of_a_workload_that_was_there_before_we_looked(value):
    story = healthy_replica_set(Story(passive=True).at(0.1))
    story.at(4.6).status("rs", **{FIELD: value})
    assert not any("last true" in message for message in messages(story, "invented"))
    assert messages(story, "stale")


def test_a_value_that_was_true_says_when():
    story = healthy_replica_set(Story())
    story.at(10).unready("p0")
    story.status("rs", **counted(2, ready=1))
    story.at(20).status("rs", readyReplicas=2)
    (message,) = messages(story, "invented", "readyReplicas")
    assert message.startswith("readyReplicas was set to 2, last true 10.0 s earlier, while")


def test_the_worst_value_is_not_said_to_have_lasted_all_the_time():
    (steady,), (varied,) = (messages(saying(*v), "stale") for v in ((9, 9, 9, 2), (3, 9, 3, 2)))
    assert steady.startswith(f"{FIELD} said 9 while") and varied.startswith(f"{FIELD} said 9 while")
    assert steady.endswith(", for 30.0 s, then recovered")
    assert varied.endswith(" at worst; it was wrong for 30.0 s, then recovered")


class Terminal:
    """What `podtruth watch` prints of a story's findings."""

    opened, closed = Watcher.opened, Watcher.closed

    def __init__(self, story, until):
        self._archive, self._console = Mock(), Console(soft_wrap=True)
        live = Live(story.header, self)
        with self._console.capture() as printed:
            for now in range(1, until):
                live.windows.add([x for x in story.records if now - 1 < x.t <= now])
                live.round(now)
        self.lines = [" ".join(line.split()[1:]) for line in printed.get().splitlines()]

    def _say(self, event, _, message, **more):
        watch._print(
            self._console, Event(event=event, time=datetime.now(), message=message, **more)
        )


def watched(pods=2):
    story = Story(passive=True)
    story.workload(ReplicaSet, "rs", namespace="ns", replicas=pods)
    for number in range(pods):
        story.pod(f"p{number}", "rs", ready=True, namespace="ns")
    story.status("rs", **counted(pods))
    return story


def test_a_watch_names_the_step_that_came_at_last():
    story = watched()
    story.at(5).scale("rs", 3)
    story.at(25).pod("p2", "rs", ready=True, namespace="ns")
    story.status("rs", **counted(3))
    stood = "ReplicaSet rs: its controller did not go from 2 to 3 pods"
    assert Terminal(story, 40).lines == [
        f"WRONG {stood}, although nothing was in its way",
        f"RECOVERED {stood}, although nothing was in its way, after 20.0 s",
    ]


def test_a_watch_does_not_call_a_deletion_a_recovery():
    story = watched(pods=0)
    story.at(10).status("rs", **{FIELD: 1})
    story.at(20).remove("rs")
    ended = {line for line in Terminal(story, 40).lines if not line.startswith("WRONG")}
    assert f"ENDED ReplicaSet rs: {FIELD}, after 10.0 s, when it was deleted" in ended
    assert all(line.startswith("ENDED") for line in ended)


def test_status_says_once_that_nothing_is_in_the_way():
    story = watched()
    story.at(5).scale("rs", 3)
    (answer,) = Look(story.history(), 30, Choice()).answers(TOO_SOON)
    assert (answer.state, answer.cause) == (
        "stuck",
        "its controller did not go from 2 to 3 pods, although nothing was in its way",
    )


@pytest.mark.parametrize(
    ("status", "size", "listed", "code"),
    [
        ("by-design", 1, "pitfalls", 0),
        ("reported", 1, "undecided", 3),
        ("by-design", 2, "undecided", 3),
    ],
)
def test_status_honours_an_entry_of_the_users_own(tmp_path, status, size, listed, code):
    symptom = {"rule": "stale", "kind": "ReplicaSet", "field": FIELD, "direction": "high"}
    entry = {"id": "ours", "title": "Ours", "url": "https://example.test/7", "status": status}
    entry["symptoms"] = [symptom | {"max_size": 1, "max_seconds": 600}]
    created = datetime(2024, 1, 1, tzinfo=UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    names = {"name": "rs", "namespace": "ns", "uid": "u", "resourceVersion": "1"}
    labels = {"app": "x"}
    replica_set = {
        "apiVersion": "apps/v1",
        "kind": "ReplicaSet",
        "metadata": names | {"generation": 1, "creationTimestamp": created},
        "spec": {
            "replicas": 0,
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": []}},
        },
        "status": {"observedGeneration": 1, "replicas": 0, FIELD: size},
    }
    no_pods = {"apiVersion": "v1", "kind": "PodList", "items": []}
    (tmp_path / "known.yaml").write_text(yaml.safe_dump([entry]))
    (tmp_path / "dump.yaml").write_text(yaml.safe_dump_all([replica_set, no_pods]))

    options = "--known=known.yaml", "--kubernetes=1.34.3", "-o", "json"
    done = podtruth("status", "-A", *options, "--from", "dump.yaml", cwd=tmp_path)
    (answer,) = json.loads(done.stdout)["workloads"]
    assert ([f["field"] for f in answer[listed]], done.returncode) == ([FIELD], code), answer
