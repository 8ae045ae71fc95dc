"""lastScheduleTime has seconds if the schedule is an interval, though a Job's name has none."""

import pytest

from podtruth.model.keeping import Keeper
from podtruth.model.kinds import cronjob
from podtruth.model.kinds.cronjob import CronJob
from podtruth.model.kinds.job import record
from podtruth.model.kinds.job.record import Job
from tests.story import EPOCH, Story

FIELD = "lastScheduleTime"
META = {"uid": "u", "name": "tick", "resourceVersion": "1"}


@pytest.mark.parametrize(
    ("schedule", "seconds"),
    [
        ("*/5 * * * *", 0),
        ("@hourly", 0),
        ("@every 1m", 60),
        ("@every 1m30s", 90),
        ("@every 1.5h", 5400),
        ("@every 2500ms", 2),
        ("@every 500us", 1),
        ("@every -5s", 1),
        ("CRON_TZ=Asia/Kathmandu @every 10s", 10),
    ],
)
def test_the_interval_of_a_schedule(schedule, seconds):
    raw = {"metadata": META, "spec": {"schedule": schedule}}
    assert cronjob.KIND.resource.keep(raw, Keeper(b"")).interval == seconds


@pytest.mark.parametrize(
    ("note", "kept"),
    [("2027-01-15T08:00:17Z", EPOCH + 17), ("2027-01-15T13:45:17+05:45", EPOCH + 17), ("x", None)],
)
def test_the_annotation_of_a_job_in_any_time_zone(note, kept):
    notes = {"annotations": {"batch.kubernetes.io/cronjob-scheduled-timestamp": note}}
    assert record.keep({"metadata": META | notes, "spec": {}}, Keeper(b"")).scheduled == kept


def created_at_17(**spec):
    story = Story("1.24.3")
    story.at(17).new(CronJob, "tick", strategy="Allow", **spec)
    return story


def run(story, at, says, **fields):
    """A suspended Job is created, and the CronJob gives it a time."""
    name = f"tick-{(EPOCH + int(at)) // 60}"
    story.at(at).workload(Job, name, owner="tick", status={}, suspended=True, **fields)
    story.status("tick", active=story.objects["tick"].reported("active") + 1)
    story.status("tick", lastScheduleTime=EPOCH + says)
    return name


def wrong(story):
    return {f.field for f in story.judge(story.t + 20).findings if f.name == "tick"}


@pytest.mark.parametrize(
    ("spec", "at", "job", "right"),
    [
        ({"interval": 0}, 65, {}, (60, 60)),
        ({"interval": 60}, 80, {}, (77, 77)),
        ({"interval": 90}, 110, {}, (107, 107)),
        ({"interval": 10}, 28, {}, (27, 27)),
        ({"interval": 10}, 50, {}, (27, 47)),
        ({"interval": 10}, 50, {"scheduled": EPOCH + 47}, (47, 47)),
        ({"interval": 60}, 80, {"scheduled": EPOCH - 500}, (77, 77)),  # copied from its template
        ({"interval": 60, "starting_deadline": True}, 80, {}, (60, 80)),
        ({"interval": None}, 80, {}, (60, 80)),
        ({"interval": None}, 60.1, {}, (60, 60)),
    ],
    ids=str,
)
def test_the_right_times_pass_and_the_next_second_fails(spec, at, job, right):
    low, high = right
    for says in (low - 1, low, high, high + 1):
        story = created_at_17(**spec)
        run(story, at, says, **job)
        assert wrong(story) == (set() if low <= says <= high else {FIELD}), says


def test_an_interval_counts_from_the_last_time():
    story = created_at_17(interval=90)
    run(story, 107.1, says=107)
    run(story, 199, says=197)
    assert story.truth("tick", 200)[FIELD] == EPOCH + 197


def test_a_job_may_be_for_the_schedule_before_a_change():
    story = created_at_17(interval=60)
    story.at(77).change("tick", interval=0)
    run(story, 77.1, says=77)
    assert not wrong(story)


@pytest.mark.parametrize("job", [{}, {"scheduled": EPOCH + 27}], ids=str)
def test_a_second_time_in_one_minute_finds_the_name_taken_and_starts_nothing(job):
    story = created_at_17(interval=10)
    run(story, 27.1, says=27, **job)
    assert not wrong(story.at(37.1))
    story.status("tick", lastScheduleTime=EPOCH + 37)
    assert wrong(story) == {FIELD}


def test_a_job_that_follows_a_deleted_one_of_its_name_has_its_own_time():
    story = created_at_17(interval=10)
    story.remove(run(story, 27.1, says=27))
    story.status("tick", active=0)
    run(story, 37.1, says=27)
    assert wrong(story) == {FIELD}
    story.status("tick", lastScheduleTime=EPOCH + 37)
    assert not wrong(story)
