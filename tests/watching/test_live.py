"""What a watch makes of records as they come, and what it keeps of them."""

import pytest

from podtruth.history import objects as o
from podtruth.history.file import encode_history
from podtruth.history.records import Gap, Unwatched, Upgrade
from podtruth.judging.verdict import judge
from podtruth.watching.excerpt import excerpt
from podtruth.watching.live import Live
from podtruth.watching.window import Windows
from tests.story import Story, counted, healthy_replica_set, stateful_set


class Watched(Story):
    def __init__(self, version="1.34.3"):
        super().__init__(version, passive=True)

    def new(self, kind, name, owner=None, **fields):
        return super().new(kind, name, owner, **{"namespace": "ns"} | fields)


def play(story, until, step=1):
    told, windows = [], Windows(story.header)
    live = Live(
        windows,
        lambda f: told.append(("wrong", f.rule, f.field)),
        lambda f, t: told.append(("recovered", round(t - f.start))),
    )
    most = 0
    for now in range(step, until, step):
        windows.add([r for r in story.records if now - step < r.t <= now], now)
        live.round(now)
        most = max(most, len(windows.history("ns").records))
    return told, most, live


def churn(story, start, end):
    for t in range(start, end, 5):
        story.at(t).pod(f"extra{t}", "rs")
        story.status("rs", **counted(3, ready=2))
        story.remove(f"extra{t}")
        story.status("rs", **counted(2))


@pytest.mark.parametrize("seconds", [8, 900])
def test_a_finding_is_told_once_when_it_opens_and_once_when_it_recovers(seconds):
    story = healthy_replica_set(Watched())
    story.at(10).change("p0", labels={"app": "x", "new": "label"})
    story.change("rs", template_labels={"new": "label"})
    story.at(10 + seconds).status("rs", fullyLabeledReplicas=1)
    told, _, _ = play(story, seconds + 400)
    assert told == [("wrong", "stale", "fullyLabeledReplicas"), ("recovered", seconds)]


def test_memory_does_not_follow_the_length_of_the_watch():
    story = healthy_replica_set(Watched())
    churn(story, 5, 3000)
    short, long = play(story, 600, 20), play(story, 3000, 20)
    assert long[0] == []
    assert long[1] == short[1] < len(story.records) / 5


def test_an_excerpt_gives_the_findings_of_the_whole(tmp_path):
    story = healthy_replica_set(Watched())
    story.workload(o.ReplicaSet, "other", namespace="elsewhere")
    churn(story, 5, 1000)
    story.at(1000).unready("p0")
    whole = story.history(1010)
    (tmp_path / "history").write_bytes(encode_history(whole))
    part = excerpt(tmp_path / "history", play(story, 1011, 10)[2].suspects, 1010)
    assert judge(part).findings == judge(whole).findings != ()
    assert len(part.records) < len(whole.records) / 4
    assert b"elsewhere" not in encode_history(part)


@pytest.mark.parametrize(("end", "verdict"), [(50, "inconclusive"), (500, "fail")])
def test_an_outage_excuses_only_its_own_length(end, verdict):
    story = healthy_replica_set(Watched())
    story.at(10).unready("p0")
    story.add(Gap(48, 10, "the API server could not be reached"))
    assert story.judge(end).verdict == verdict


def test_a_kind_that_may_not_be_read_is_named_and_left_out():
    story = Watched()
    story.add(Unwatched(0.1, "Node", polled=False, reason="forbidden"))
    story.workload(o.DaemonSet, "agent", status={"numberReady": 7})
    result = story.judge(20)
    assert result.verdict == "pass"
    assert "DaemonSets could not be judged without reading Node" in result.notes


@pytest.mark.parametrize(("frozen_at", "verdict"), [(10, "known"), (200, "known"), (5000, "fail")])
def test_a_bug_of_the_old_version_is_known_only_until_the_upgrade_is_over(frozen_at, verdict):
    story = stateful_set(Watched("1.24.3"), 1, replicas=5)
    story.add(Upgrade(100, "1.25.3"))
    story.at(frozen_at).pod("web-1", "web", revision="r1")
    story.status("web", replicas=2, currentReplicas=2, updatedReplicas=2)
    story.ready("web-1")
    story.refuse("web")
    assert story.judge(frozen_at + 20).verdict == verdict


@pytest.mark.parametrize(("written", "verdict"), [(2, "pass"), (6, "fail")])
def test_a_write_just_after_the_start_may_rest_on_what_came_before(written, verdict):
    story = healthy_replica_set(Watched().at(0.1))
    story.at(written).status("rs", replicas=3)
    story.status("rs", replicas=2)
    assert story.judge(20).verdict == verdict
