"""A CronJob follows each of its Jobs to its end, and keeps as many as its history limits say."""

import pytest

pytestmark = pytest.mark.min_kubernetes("1.21.0", "batch/v1")


def running(scenario, **spec):
    tick = scenario.apply("cronjob.yaml", schedule="@every 2s", **spec)
    scenario.wait_until(lambda state: state[tick].ready, "a Job's pod")
    return tick


@pytest.mark.reproduces("cronjob-loses-relabelled-jobs")
def test_a_cronjob_follows_a_job_from_an_older_template(scenario):
    """The labels of its jobTemplate change while a Job runs, which then succeeds."""
    tick = running(scenario)
    tick.patch(suspend=True, jobTemplate={"metadata": {"labels": {"release": "next"}}})
    tick.pods()[0].succeed()
    scenario.hold(2)


@pytest.mark.reproduces("cronjob-overlooks-success", "cronjob-never-notes-success")
def test_a_success_is_noted_though_no_job_is_kept(scenario):
    """With a history limit of 0, the controller removes the Job as soon as it has succeeded."""
    tick = running(scenario, successfulJobsHistoryLimit=0)
    tick.patch(suspend=True)
    tick.pods()[0].succeed()
    scenario.hold(2)


@pytest.mark.reproduces("cronjob-omits-manual-job", "cronjob-never-notes-success")
@pytest.mark.takes(seconds=18)
def test_each_success_of_a_job_that_is_made_by_hand_is_noted(scenario):
    """Two succeed in turn. The first is then beyond the history limit, and the second expires."""
    tick = scenario.apply("cronjob.yaml", suspend=True, successfulJobsHistoryLimit=1)
    for name, ttl in (("first", 600), ("second", 5)):
        batch = scenario.apply("job.yaml", name=name, completions=1, ttlSecondsAfterFinished=ttl)
        batch.wait_for_pods(ready=1)
        tick.adopt(batch)
        if name == "first":
            scenario.hold(scenario.budget + 1)
        batch.pods()[0].succeed()
        scenario.hold(2)
    scenario.hold(5)
