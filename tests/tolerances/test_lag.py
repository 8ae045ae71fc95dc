"""The allowed lag, and what is certain to stop a controller's stopwatch."""

import pytest

from podtruth.errors import PodtruthError
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.model.custom.sources import offers
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.replicaset import ReplicaSet
from tests import derived
from tests.custom.widgets import widget
from tests.story import Story, counted, daemon_set, healthy_replica_set, honest
from tests.tolerances.tables import counted_after, outcome, table


def status_after(seconds):
    return counted_after(Story(), seconds)


def _third_pod_after(story, seconds):
    story.at(10).scale("rs", 3)
    story.at(10 + seconds).pod("p2", "rs")
    story.status("rs", **counted(3, ready=2))
    return story.judge(60)


def step_after(seconds):
    return _third_pod_after(healthy_replica_set(Story()), seconds)


def step_after_a_timer(seconds):
    """minReadySeconds ends at 9 s. A timer that is a round late fires 8 + 1 s after that."""
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=2, min_ready=8)
    for name in ("p0", "p1"):
        story.pod(name, "rs", ready=True)
    story.status("rs", **counted(2, available=0))
    story.at(9.5).status("rs", availableReplicas=2)
    return _third_pod_after(story, seconds)


def _running_job(story):
    story.workload(Job, "job", replicas=1, completions=9, status={})
    story.pod("p", "job", ready=True, finalizers=(o.JOB_TRACKING,))
    return honest(story, "job")


def job_batches(seconds):
    story = _running_job(Story())
    story.at(10).unready("p")
    return honest(story.at(10 + seconds), "job").judge(60)


def slice_retries(seconds):
    story = derived.service(Story(), "p")
    story.at(10).unready("p")
    derived.listing(story, "endpoints", unready=("p",))
    return derived.listing(story.at(10 + seconds), "slice", unready=("p",)).judge(60)


def killed_for_5_s(seconds):
    story = Story()
    story.add(r.Fault(35, 30, "kill", r.CONTROLLER_MANAGER))
    return counted_after(story, seconds)


def restarted_for_5_s(seconds):
    story = Story()
    story.add(r.Wait(35, 30, "the controllers", subject=r.CONTROLLER_MANAGER))
    return counted_after(story, seconds)


def daemon_set_refused_for_1_s(seconds):
    story = daemon_set(Story(), 1)
    story.at(10).unready("ds-0")
    story.add(r.Fault(11, 10, "refuse", r.CONTROLLER_MANAGER))
    return honest(story.at(10 + seconds), "ds").judge(60)


def operator_starts(seconds):
    story = widget({"readyReplicas": 1})
    story.pod("p", "w", ready=True)
    story.status("w", readyReplicas=1)
    story.add(r.Action(10, "start", r.Subject(r.OPERATOR, "operator")))
    story.at(10).unready("p")
    story.at(10 + seconds).status("w", readyReplicas=0)
    return story.judge(60)


def upgraded(seconds, passive=False):
    """From 1.24 on, a Job counts its ready pods, which this one never does. It batches for 1 s."""
    story = _running_job(Story("1.23.6", passive=passive))
    story.add(r.Upgrade(10, "1.24.3"))
    return story.judge(10 + seconds)


def upgraded_under_a_watch(seconds):
    return upgraded(seconds, passive=True)


@table(
    (status_after, 2.9, "pass"),
    (status_after, 3.1, "fail stale"),
    (step_after, 8.9, "pass"),
    (step_after, 9.1, "fail progress"),
    (step_after_a_timer, 16.9, "pass"),
    (step_after_a_timer, 17.1, "fail progress"),
    (job_batches, 3.9, "pass"),
    (job_batches, 4.1, "fail stale"),
    (slice_retries, 3.9, "pass"),
    (slice_retries, 4.1, "fail stale"),
    (killed_for_5_s, 7.9, "pass"),
    (killed_for_5_s, 8.1, "fail stale"),
    (restarted_for_5_s, 7.9, "pass"),
    (restarted_for_5_s, 8.1, "fail stale"),
    (daemon_set_refused_for_1_s, 4.9, "pass"),  # and it backs off for one more
    (daemon_set_refused_for_1_s, 5.1, "fail stale"),
    (operator_starts, 32.9, "pass"),
    (operator_starts, 33.1, "fail stale"),
    (upgraded, 3.9, "pass"),
    (upgraded, 4.1, "fail stale"),
    (upgraded_under_a_watch, 1799.9, "pass"),
    (upgraded_under_a_watch, 1804.1, "fail stale"),
)
def test_lag(story, arguments, expected):
    assert outcome(story(*arguments)) == expected


def test_a_definition_allows_five_minutes_at_most():
    def defined(lag):
        return offers(({"kind": "Widget", "group": "example.com", "lag": lag},))

    assert "Widget.example.com" in defined("300s")
    with pytest.raises(PodtruthError, match="lag"):
        defined("301s")


def test_a_field_that_an_upgrade_brings_was_not_owed_before_it():
    story = _running_job(Story("1.23.6"))
    story.add(r.Upgrade(10, "1.24.3"))
    story.at(12.9).status("job", ready=1)
    assert story.judge(30).verdict == "pass"
