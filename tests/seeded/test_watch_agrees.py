"""`podtruth watch` and `podtruth check` agree, however long ago the cause of a finding was."""

import pickle
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podtruth.check.verdict import judge
from podtruth.commands.watch import ledger, live
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.history.replay import Replay
from podtruth.model.kinds.deployment.progressing import REASON, Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.seeded.generated import GREEN, as_watched, models, seeded, sequels, stored, with_sequel
from tests.seeded.workloads import Model, new_story
from tests.story import counted


class Deaf:
    def opened(self, findings, history):
        return ["evidence"] * len(findings)

    def closed(self, finding, t):
        pass


def watched(history, limit=live.WINDOW_RECORDS, every=130):
    """With a limit of 0, its windows are cut as often as they can be."""
    end, watch = Replay(history).end, live.Live(history.header, Deaf())
    records = [x for x in history.records if not isinstance(x, r.End)]
    # A watch reads the cluster's clock all the time, so even a quiet window grows.
    clock = [x for x in records if isinstance(x, r.Clock)][-1]
    ticks = range(every, int(end), every)
    records += [r.Clock(t, clock.low, clock.high) for t in ticks if t > clock.t]
    records.sort(key=lambda record: record.t, reverse=True)
    with patch.object(live, "WINDOW_RECORDS", limit):
        for now in (*ticks, end):
            while records and records[-1].t <= now:
                watch.windows.add([records.pop()])
            watch.round(now, everywhere=now == end)
    return watch


def outcome(result):
    found = (*result.findings, *result.pitfalls)
    return result.verdict, {bug for finding in found for bug in finding.standing.bugs}


def contradict(one, other):
    return (one == "fail" and other in GREEN) or (other == "fail" and one in GREEN)


HISTORIES = st.one_of(models(watched=True), sequels().map(as_watched))


@seeded(50)
@given(HISTORIES)
def test_a_watch_finds_just_what_check_does(history):
    assert outcome(watched(history, every=500).result()) == outcome(judge(history))


@seeded(50)
@given(HISTORIES)
def test_a_watch_that_forgets_all_it_can_never_contradicts_check(history):
    assert not contradict(watched(history, 0, 250).result().verdict, judge(history).verdict)


@pytest.mark.parametrize("limit", [0, live.WINDOW_RECORDS])
@pytest.mark.parametrize(("sequel", "verdict"), [("silence", "known"), ("touch", "fail")])
def test_an_excuse_ends_at_a_wake_an_hour_after_its_cause(limit, sequel, verdict):
    history = stored("bugs/budget-misses-relabelled-pod.jsonl.gz")
    history = as_watched(with_sequel(history, sequel, 3600))
    assert watched(history, limit, 300).result().verdict == judge(history).verdict == verdict


def job_backs_off(seconds):
    """Its sixth failure, after which it must wait for 320 s."""
    story = new_story("1.34.3", watched=True)
    model = Model(story, "Job")
    model.grow(1)
    for failures in range(1, 7):
        name = f"it-{failures - 1}"
        story.change(name, phase="Failed", ready=False)
        story.status("it", active=0, ready=0, failed=failures)
        story.change(name, finalizers=())
        model.wait(seconds if failures == 6 else 10 * 2 ** (failures - 1) + 1)
        story.pod(f"it-{failures}", "it", ready=True, finalizers=(o.JOB_TRACKING,))
        story.status("it", active=1, ready=1)
    return story.history(story.t + 30)


def rollout_times_out(seconds, progress_at=None):
    """Its new pods are never ready. It must say so 600 s after its last progress."""
    story = new_story("1.34.3", watched=True)
    status = {"observedGeneration": 1, "Progressing": 1}
    fields = {
        "strategy": "RollingUpdate",
        "max_surge": 1,
        "deadline": 600,
        "reason": "ReplicaSetUpdated",
    }
    story.workload(Deployment, "it", replicas=2, status=status, **fields)
    story.workload(ReplicaSet, "rs", owner="it", replicas=2)
    story.pod("p0", "rs")
    story.pod("p1", "rs")
    story.status("rs", **counted(2, ready=0))
    story.status("it", replicas=2, updatedReplicas=2, unavailableReplicas=2)
    if progress_at:
        story.at(progress_at).ready("p0")
        story.status("rs", **counted(2, ready=1))
        story.status("it", readyReplicas=1, availableReplicas=1, unavailableReplicas=1)
    status = story.objects["it"].status | {"Progressing": 0, REASON: 0}
    story.at(story.t + seconds).change("it", status=status, reason="ProgressDeadlineExceeded")
    return story.history(story.t + 30)


def stalls_with_no_events_left(seconds):
    model = Model(new_story("1.31.2", watched=True), "StatefulSet")
    model.grow(25)
    model.want(1)
    return model.story.history(model.story.t + seconds)


@pytest.mark.parametrize(
    ("history", "checked", "verdict"),
    [
        (job_backs_off(321), "pass", "pass"),
        (job_backs_off(345), "fail", "fail"),
        (job_backs_off(2000), "fail", "fail"),
        (rollout_times_out(601), "pass", "pass"),
        (rollout_times_out(610), "fail", "fail"),
        (rollout_times_out(601, progress_at=500), "pass", "pass"),
        (rollout_times_out(700, progress_at=500), "fail", "inconclusive"),
        (stalls_with_no_events_left(400), "inconclusive", "inconclusive"),
        (stalls_with_no_events_left(1500), "fail", "fail"),
    ],
)
def test_a_long_wait_ends_when_it_should_across_cuts(history, checked, verdict):
    assert (judge(history).verdict, watched(history, 0).result().verdict) == (checked, verdict)


def short_lived_namespaces(count):
    """Each has a lie in it. One more namespace is quiet throughout."""
    story = new_story("1.34.3", watched=True)
    story.workload(ReplicaSet, "quiet")
    for index in range(count):
        story.at(10 + 100 * index).namespace = f"ns-{index}"
        model = Model(story, "PodDisruptionBudget")
        model.grow(1)
        model.lie(1)
        model.wait(10)
        for name in ("it", "rs", "it-0"):
            story.remove(name)
    return story.history(story.t + 1000)


def test_memory_does_not_follow_the_number_of_namespaces():
    with patch.object(ledger, "MAX_ALIKE", 3):
        few, many = (watched(short_lived_namespaces(n), 5, 250) for n in (10, 60))
    assert len(pickle.dumps(many)) < 1.1 * len(pickle.dumps(few))
    assert sum(1 + f.repeats for f in many.result().findings if f.rule == "stale") == 60


def test_carried_excuses_do_not_pile_up():
    history = stored("bugs/statefulset-frozen-by-quota.jsonl.gz")
    short, long = (
        watched(as_watched(with_sequel(history, "silence", seconds)), 0, 250)
        for seconds in (2000, 8000)
    )
    assert len(pickle.dumps(long)) < 1.1 * len(pickle.dumps(short))


def test_a_bug_that_is_confirmed_in_one_field_does_not_settle_a_forgotten_cause_in_another():
    history = stored("bugs/budget-gives-up-on-bare-pod.jsonl.gz")
    history = as_watched(with_sequel(history, "status write", 600))
    assert judge(history).verdict == "fail"
    assert watched(history, 0, 250).result().verdict == "inconclusive"
