"""A CronJob starts a Job when it is due, and only then, and keeps what its limits say."""

from datetime import datetime

import pytest

from podtruth.check.patience import decided_at
from podtruth.model.cron import read_cron
from podtruth.model.kinds.cronjob import CronJob
from podtruth.model.kinds.job.record import Job
from tests.story import EPOCH, Story


def cron_job(schedule="* * * * *", **fields):
    story = Story(audited=True)
    story.new(CronJob, "tick", **{"schedule": schedule, "interval": 0} | fields)
    return story


def start(story, at, time=None):
    time = EPOCH + (at if time is None else time)
    name = f"tick-{time // 60}"
    status = {"startTime": EPOCH + at}
    story.at(at).workload(Job, name, owner="tick", scheduled=time, status=status)
    story.status("tick", lastScheduleTime=time)
    return name


@pytest.mark.parametrize(
    ("schedule", "zone", "moment", "due"),
    [
        ("*/5 * * * *", "", "2027-01-15T08:05Z", True),
        ("*/5 * * * *", "", "2027-01-15T08:06Z", False),
        ("30 9 * * mon-fri", "Europe/Berlin", "2027-01-15T08:30Z", True),
        ("30 9 * * mon-fri", "Europe/Berlin", "2027-01-16T08:30Z", False),
        ("30 9 * * mon-fri", "Europe/Berlin", "2027-07-15T07:30Z", True),
        ("0 0 13 * 5", "UTC", "2027-01-15T00:00Z", True),
        ("0 0 13 * *", "UTC", "2027-01-15T00:00Z", False),
        ("10/20 1,3 ? JAN *", "UTC", "2027-01-15T03:50Z", True),
        ("CRON_TZ=Asia/Kolkata @hourly", "", "2027-01-15T08:30Z", True),
    ],
)
def test_the_times_of_a_cron_expression(schedule, zone, moment, due):
    assert read_cron(schedule, zone).has(int(datetime.fromisoformat(moment).timestamp())) is due


@pytest.mark.parametrize(
    ("schedule", "zone"),
    [("0 * * * *", ""), ("* 3 * * *", ""), ("61 * * * *", "UTC"), ("* * * * *", "../x"), ("", "")],
)
def test_a_schedule_that_cannot_be_told_is_not_judged(schedule, zone):
    assert read_cron(schedule, zone) is None
    assert not cron_job(schedule, zone=zone).findings(4000, "schedule")


@pytest.mark.parametrize(
    ("fields", "started", "found"),
    [
        ({}, 68, 0),
        ({}, 70, 1),
        ({"suspended": True}, None, 0),
        ({"starting_seconds": 1}, None, 0),
        ({"starting_seconds": 30}, None, 1),
    ],
)
def test_a_job_is_owed_at_each_time(fields, started, found):
    story = cron_job(**fields)
    if started:
        start(story, started, 60)
    assert len(story.findings(110, "schedule")) == found


@pytest.mark.parametrize(("policy", "found"), [("Forbid", 0), ("Allow", 1), ("Replace", 1)])
def test_only_forbid_waits_for_a_job_that_runs(policy, found):
    story = cron_job(strategy=policy)
    start(story, 60)
    assert len(story.findings(170, "schedule")) == found


@pytest.mark.parametrize(("deadline", "found"), [(None, 1), (60, 1), (10, 0)])
def test_a_time_that_was_missed_is_owed_until_its_deadline(deadline, found):
    story = cron_job(suspended=True, starting_seconds=deadline)
    story.at(80).change("tick", suspended=False)
    assert len(story.findings(110, "schedule")) == found


@pytest.mark.parametrize(("end", "found"), [(65, 0), (75, 1)])
def test_every_ten_seconds_owes_one_job_a_minute(end, found):
    story = cron_job("@every 10s", interval=10)
    start(story, 11)
    assert len(story.findings(end, "schedule")) == found


@pytest.mark.parametrize(("end", "found"), [(100, 0), (200, 1)])
def test_syncs_that_failed_on_the_name_of_a_finished_job_put_off_the_next(end, found):
    story = cron_job("@every 10s", interval=10)
    story.status(start(story, 11), Complete=1)
    assert len(story.findings(end, "schedule")) == found


@pytest.mark.parametrize(("now", "waits"), [(50, False), (61, True)])
def test_a_scenario_waits_only_for_a_job_that_is_due_already(now, waits):
    assert (decided_at(cron_job().history(), now) > now) is waits


@pytest.mark.parametrize(
    ("fields", "at", "time", "why"),
    [
        ({}, 60, 60, None),
        ({}, 100, 60, None),
        ({}, 50, 60, "before its time"),
        ({}, 10, 0, "before the CronJob was created"),
        ({"suspended": True}, 60, 60, "suspended"),
        ({"starting_seconds": 10}, 100, 60, "startingDeadlineSeconds"),
        ({"schedule": "*/5 * * * *"}, 60, 60, "not in its schedule"),
        ({"schedule": "@every 10s", "interval": 10}, 15, 15, "not in its schedule"),
        ({"status": {"lastScheduleTime": EPOCH + 60}}, 70, 60, "had had its Job"),
    ],
)
def test_a_job_is_started_only_when_it_is_due(fields, at, time, why):
    story = cron_job(**fields)
    start(story, at, time)
    found = story.findings(at + 1, "unscheduled")
    assert [why in f.message for f in found] == ([True] if why else [])


@pytest.mark.parametrize(
    ("limit", "removed", "rules"),
    [
        (1, 0, set()),
        (1, None, {"job-history"}),
        (1, 1, {"removed"}),
        (2, None, set()),
        (2, 0, {"removed"}),
    ],
)
def test_only_the_oldest_jobs_beyond_the_limit_go(limit, removed, rules):
    story, names = cron_job(history_limits={"Complete": limit}), []
    for at in (60, 120):
        names.append(start(story, at))
        story.status(names[-1], Complete=1)
    if removed is not None:
        story.remove(names[removed])
    assert {f.rule for f in story.judge(150).findings} & {"job-history", "removed"} == rules


@pytest.mark.parametrize(
    ("limit", "ttl", "controller"), [(1, 600, "CronJob"), (2, None, "CronJob"), (2, 600, "TTL")]
)
def test_a_job_that_is_removed_is_put_down_to_the_controller_that_had_work(limit, ttl, controller):
    story = cron_job(history_limits={"Complete": limit})
    for at in (60, 120):
        story.change(name := start(story, at), ttl=ttl)
        story.status(name, Complete=1)
    story.remove(name)
    assert [f.controller for f in story.judge(150).findings if f.rule == "removed"] == [controller]


@pytest.mark.parametrize(("policy", "found"), [("Replace", 0), ("Allow", 1)])
def test_only_replace_deletes_a_job_that_runs(policy, found):
    story = cron_job(strategy=policy)
    name = start(story, 60)
    story.at(120).remove(name)
    assert len(story.findings(125, "removed")) == found
