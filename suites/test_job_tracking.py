"""A Job keeps track of its time and of every pod, also when writes fail and caches are old."""

import pytest


@pytest.mark.needs_feature("SuspendJob")
@pytest.mark.reproduces("job-fails-on-resume")
@pytest.mark.takes(seconds=15)
def test_a_job_that_is_resumed_gets_its_whole_deadline_again(scenario):
    """It is suspended for longer than its activeDeadlineSeconds, and that time does not count."""
    batch = scenario.apply("job.yaml", parallelism=1, ready=False)
    batch.wait_for_pods(running=1)
    batch.patch(suspend=True, activeDeadlineSeconds=8)
    scenario.hold(9)
    batch.patch(suspend=False)
    scenario.hold(2)


@pytest.mark.long
@pytest.mark.alone
@pytest.mark.reproduces("job-limit-counts-syncs", "job-backoff-cut-short")
def test_pods_that_fail_together_each_count_against_the_limit(scenario):
    """Four pods fail at once, where three failures are allowed."""
    batch = scenario.apply("job.yaml", parallelism=4, completions=4, backoffLimit=3)
    batch.wait_for_pods(ready=4)
    with scenario.controllers_paused():  # so that one sync sees them all
        for pod in batch.pods():
            pod.fail()


@pytest.mark.reproduces("job-without-pods-never-starts")
def test_a_job_with_no_pod_has_a_start_time(scenario):
    """Its deadline runs from then."""
    scenario.apply("job.yaml", parallelism=0)


@pytest.mark.long
@pytest.mark.own_cluster
@pytest.mark.needs_feature("JobBackoffLimitPerIndex")
@pytest.mark.reproduces("job-finalizer-not-retried")
def test_a_deleted_job_lets_go_of_its_pod_after_a_failed_write(scenario):
    """A failed pod keeps the finalizer while its index backs off. It is deleted, then its Job."""
    batch = scenario.apply(
        "job.yaml", completionMode="Indexed", completions=1, backoffLimitPerIndex=1
    )
    batch.wait_for_pods(ready=1)
    (pod,) = batch.pods()
    pod.fail()
    pod.delete()
    scenario.hold(2)  # until its kubelet has no more to write
    scenario.fault("refuse", kind="Pod")
    batch.delete()
    scenario.hold(2)


@pytest.mark.long
@pytest.mark.own_cluster
@pytest.mark.needs_feature("JobTrackingWithFinalizers")
@pytest.mark.reproduces("job-stuck-on-changed-phase")
def test_a_pod_that_succeeds_and_then_fails_is_counted(scenario):
    """Its phase changes after its Job has noted the success, and before the finalizer is off."""
    batch = scenario.apply("job.yaml", completions=1)
    batch.wait_for_pods(ready=1)
    (pod,) = batch.pods()
    scenario.fault("refuse", kind="Pod")
    scenario.fault("refuse", kind="Pod", write=2, needed=False)
    batch.expect(active=1)
    pod.succeed()
    batch.expect(active=0)
    pod.set_phase("Failed")


@pytest.mark.long
@pytest.mark.own_cluster
@pytest.mark.reproduces("job-waits-for-namesakes-pod")
def test_a_job_that_is_made_again_gets_its_pod(scenario):
    """It replaces a Job of the same name, whose new pod the controller has yet to hear of."""
    scenario.fault("stale", kind="Pod", seconds=5)
    batch = scenario.apply("job.yaml", parallelism=1)
    batch.wait_for_pods(total=1)
    scenario.hold(0.5)
    scenario.fault("stale", kind="Job", seconds=2)
    batch.delete()
    scenario.apply("job.yaml", parallelism=1)
    scenario.hold(5)


@pytest.mark.long
@pytest.mark.own_cluster
@pytest.mark.reproduces("job-ends-without-new-pods")
def test_a_job_that_fails_stops_the_pods_that_it_just_created(scenario):
    """It passes its deadline before the controller has heard of them."""
    batch = scenario.apply("job.yaml", parallelism=1, ready=False)
    batch.wait_for_pods(running=1)
    scenario.hold(1.5)
    scenario.fault("stale", kind="Pod", seconds=4)
    batch.patch(parallelism=3)
    batch.wait_for_pods(total=3)
    batch.patch(activeDeadlineSeconds=1)
    scenario.hold(4)


@pytest.mark.long
@pytest.mark.own_cluster
@pytest.mark.reproduces(
    "job-unready-after-failed-delete",
    "job-counts-deleted-pods-as-ready",
    "job-fails-despite-failed-delete",
)
def test_a_pod_that_a_job_could_not_delete_is_still_ready(scenario):
    """One of three deletes is refused as the Job passes its deadline."""
    batch = scenario.apply("job.yaml")
    batch.wait_for_pods(ready=3)
    scenario.hold(scenario.budget + 2)  # so that no cache holds them as they were before
    scenario.fault("refuse", kind="Pod")
    batch.patch(activeDeadlineSeconds=1)
    scenario.hold(4)
