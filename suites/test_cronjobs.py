"""A CronJob's status tells of the Jobs that it owns."""

from datetime import UTC, datetime

import pytest

pytestmark = pytest.mark.min_kubernetes("1.21.0", "batch/v1")


@pytest.mark.long
@pytest.mark.reproduces("cronjob-never-notes-success")
@pytest.mark.takes(seconds=60)
def test_a_cronjob_follows_its_job(scenario):
    """Its Job is active from the next full minute until it succeeds, and both times are noted."""
    tick = scenario.apply("cronjob.yaml")
    scenario.wait_until(
        lambda state: state[tick].ready, "a Job's pod, at the next minute", seconds=90
    )
    tick.patch(suspend=True)
    tick.expect(active=1)
    tick.pods()[0].succeed()
    scenario.hold(3 * scenario.budget, until=lambda state: not state[tick].status["active"])


@pytest.mark.reproduces("cronjob-omits-manual-job")
def test_a_job_that_is_made_by_hand_is_active(scenario):
    """As `kubectl create job --from` does, it names the CronJob as its owner."""
    tick = scenario.apply("cronjob.yaml", suspend=True)
    batch = scenario.apply("job.yaml", parallelism=1)
    batch.wait_for_pods(ready=1)
    tick.adopt(batch)
    tick.expect(active=1)


@pytest.mark.min_kubernetes("1.25.0", "spec.timeZone")
@pytest.mark.takes(seconds=60)
def test_a_schedule_is_read_in_its_time_zone(scenario):
    """It is due every minute, but only at about this hour in Tokyo."""
    hours = ",".join(str((datetime.now(UTC).hour + 9 + more) % 24) for more in (-1, 0, 1))
    tick = scenario.apply("cronjob.yaml", schedule=f"* {hours} * * *", timeZone="Asia/Tokyo")
    scenario.wait_until(lambda state: state[tick].ready, "a Job's pod", seconds=80)
    tick.patch(suspend=True)
