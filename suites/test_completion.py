"""A Job counts its pods as they run, succeed and fail, and finishes when it should."""

import pytest


def test_a_job_completes_when_enough_pods_have_succeeded(scenario):
    """Three completions, two at a time."""
    batch = scenario.apply("job.yaml", parallelism=2)
    batch.wait_for_pods(ready=2)
    batch.expect(active=2)
    first, second = batch.pods()
    first.succeed()
    second.succeed()
    batch.wait_for_pods(ready=1, succeeded=2)
    batch.expect(active=1, succeeded=2, Complete=False)

    batch.pods(active=True)[0].succeed()
    batch.expect(active=0, succeeded=3, Complete=True)


@pytest.mark.needs_feature("IndexedJob")
def test_an_indexed_job_counts_each_index_once(scenario):
    """An indexed Job completes when each of its indexes has succeeded, in any order."""
    batch = scenario.apply("job.yaml", completionMode="Indexed")
    batch.wait_for_pods(ready=3)
    for done, pod in enumerate(reversed(batch.pods()), 1):
        pod.succeed()
        batch.expect(active=3 - done, succeeded=done)
    batch.expect(Complete=True)


def test_a_job_fails_past_its_backoff_limit(scenario):
    """With a limit of 0, the first failure fails the Job."""
    batch = scenario.apply("job.yaml", parallelism=1, backoffLimit=0)
    batch.wait_for_pods(ready=1)
    batch.pods()[0].fail()
    batch.expect(active=0, failed=1, Failed=True)


@pytest.mark.needs_feature("SuspendJob")
@pytest.mark.reproduces("job-frozen-after-resume", "job-counts-deleted-pods-as-ready")
def test_suspending_a_job_removes_its_pods_without_failing_them(scenario):
    """A suspended Job has no active pods, and gets new ones when it is resumed."""
    batch = scenario.apply("job.yaml", parallelism=2)
    batch.wait_for_pods(ready=2)
    batch.patch(suspend=True)
    batch.wait_for_pods(total=0)
    batch.expect(active=0)
    scenario.hold(1.5)  # so that its new start time is in another second
    batch.patch(suspend=False)
    batch.wait_for_pods(ready=2)
    batch.expect(active=2, failed=0)


@pytest.mark.long
@pytest.mark.needs_feature("SuspendJob")
@pytest.mark.reproduces(
    "job-drops-success", "job-forgets-deleted-pods", "job-counts-deleted-pods-as-ready"
)
@pytest.mark.own_cluster
def test_a_pod_that_succeeded_just_before_a_suspension_is_counted(scenario):
    """The Job's controller hears of the suspension before it hears of the success."""
    batch = scenario.apply("job.yaml", parallelism=1)
    batch.wait_for_pods(ready=1)
    batch.expect(active=1)
    scenario.fault("stale", kind="Pod")
    batch.pods()[0].succeed()
    batch.patch(suspend=True)
    batch.wait_for_pods(total=0)
    scenario.settle()


@pytest.mark.takes(seconds=15)
@pytest.mark.reproduces("job-inactive-during-backoff", "job-backoff-cut-short")
def test_running_pods_stay_active_while_a_failed_one_backs_off(scenario):
    """After one of three pods fails, the other two are still active and the failure is counted."""
    batch = scenario.apply("job.yaml")
    batch.wait_for_pods(ready=3)
    scenario.hold(1.5)  # until the controller's batch has taken in that they are ready
    batch.expect(active=3)
    batch.pods()[0].fail()
    scenario.hold(1.5)  # releases without that back-off have made the replacement by now
    batch.expect(active=len(batch.pods(active=True)), failed=1)
    batch.wait_for_pods(ready=3)
    batch.expect(active=3, failed=1)


@pytest.mark.reproduces("job-forgets-deleted-pods")
def test_a_success_outlives_its_pod(scenario):
    """Deleting a pod that has succeeded does not lower `succeeded`."""
    batch = scenario.apply("job.yaml", parallelism=1)
    batch.wait_for_pods(ready=1)
    (first,) = batch.pods()
    first.succeed()
    batch.wait_for_pods(ready=1, succeeded=1)
    batch.expect(succeeded=1)

    first.delete()
    first.wait_until_gone()
    scenario.hold(2)
    batch.expect(succeeded=1)


@pytest.mark.needs_feature("SuspendJob")
@pytest.mark.reproduces("job-suspended-never-completes")
def test_a_suspended_job_with_nothing_to_do_completes(scenario):
    """A Job that is created suspended, with no completions, is complete."""
    batch = scenario.apply("job.yaml", suspend=True, completions=0)
    batch.expect(Complete=True)


@pytest.mark.reproduces("job-ignores-backoff", "job-backoff-cut-short")
@pytest.mark.takes(seconds=20)
def test_a_job_backs_off_after_failures(scenario):
    """When each pod fails 2 s after it is Ready, the third is not made straight away."""
    batch = scenario.apply("job.yaml", parallelism=1)
    for failures in range(2):
        batch.wait_for_pods(ready=1, failed=failures)
        batch.pods(active=True)[0].fail(after=2)

    failed = scenario.now()
    scenario.hold(4)
    scenario.never(
        lambda state: len(state.pods) > 2 and state.t < failed + 4,
        "a third pod within 4 s of the second failure",
        about=batch,
    )


@pytest.mark.reproduces("job-notes-failure-late", "job-backoff-cut-short", "job-ignores-backoff")
@pytest.mark.takes(seconds=20)
def test_a_second_failure_is_counted_at_once(scenario):
    """A Job backs off before it replaces a failed pod, and not before it counts one."""
    batch = scenario.apply("job.yaml", parallelism=1)
    for failures in range(2):
        batch.wait_for_pods(ready=1, failed=failures)
        scenario.hold(1.5)
        batch.pods(active=True)[0].fail()
    scenario.hold(2 * scenario.budget + 1)


@pytest.mark.takes(seconds=10)
@pytest.mark.reproduces(
    "job-omits-terminating-pods", "job-counts-deleted-pods-as-ready", "job-ends-before-its-pods"
)
def test_a_failed_job_counts_the_pods_that_it_stops(scenario):
    """When one of two pods fails the Job, the other is terminating, not ready, and then gone."""
    batch = scenario.apply("job.yaml", parallelism=2, backoffLimit=0, stop_seconds=8)
    batch.wait_for_pods(ready=2)
    scenario.hold(1.5)
    batch.pods()[0].fail()
    batch.wait_for_pods(total=1)


@pytest.mark.needs_feature("JobPodReplacementPolicy")
@pytest.mark.reproduces("job-ends-before-its-pods")
def test_a_job_that_has_ended_counts_no_pod_that_has_gone(scenario):
    """A Job fails while a deleted pod still stops. Once that has gone, none is terminating."""
    batch = scenario.apply("job.yaml", parallelism=2, backoffLimit=0, stop_seconds=4)
    batch.wait_for_pods(ready=2)
    scenario.hold(1.5)
    batch.pods()[0].delete()
    batch.wait_for_pods(total=0)


@pytest.mark.takes(seconds=10)
@pytest.mark.reproduces("job-fails-at-its-restart-limit", "job-counts-deleted-pods-as-ready")
def test_a_job_outlasts_as_many_restarts_as_its_limit(scenario):
    """With a limit of 1, a Job whose container restarts once has had one retry, and runs on."""
    on_failure = {"spec": {"restartPolicy": "OnFailure"}}
    batch = scenario.apply("job.yaml", parallelism=1, backoffLimit=1, template=on_failure)
    batch.wait_for_pods(ready=1)
    batch.tell(0, "crash")
    scenario.hold(scenario.budget)
