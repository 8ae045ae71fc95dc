"""A Job ends as its failure policy, its success policy and its deadline say."""

import pytest

from podtruth.kube.manifest.editing import stock

MAIN = stock("job.yaml")["spec"]["template"]["spec"]["containers"][0]


@pytest.mark.needs_feature("JobPodFailurePolicy")
@pytest.mark.parametrize("action", ["FailJob", "Ignore"])
def test_a_failure_policy_decides_what_a_failure_does(scenario, action):
    """The first rule that matches fails the Job within its limit, or has the failure not counted.

    Those around it say the opposite. They are for another container or exit code, or come later.
    """
    other = "Ignore" if action == "FailJob" else "FailJob"
    one = {"operator": "In", "values": [1]}
    rules = [
        {"action": other, "onExitCodes": one | {"containerName": "init"}},
        {"action": other, "onExitCodes": one | {"operator": "NotIn"}},
        {"action": action, "onExitCodes": one},
        {"action": other, "onExitCodes": one},
    ]
    init = MAIN | {"name": "init", "command": ["sh", "-c", ":"]}
    batch = scenario.apply(
        "job.yaml",
        parallelism=1,
        podFailurePolicy={"rules": rules},
        template={"spec": {"initContainers": [init]}},
    )
    batch.wait_for_pods(ready=1)
    batch.pods()[0].fail()
    scenario.hold(2)
    batch.expect(active=0, failed=int(action == "FailJob"), Failed=action == "FailJob")


@pytest.mark.needs_feature("JobBackoffLimitPerIndex")
def test_a_job_fails_once_every_index_has_ended_and_one_has_failed(scenario):
    """With no retry for an index, one fails and the other runs on until it succeeds."""
    batch = scenario.apply(
        "job.yaml", completionMode="Indexed", completions=2, backoffLimitPerIndex=0
    )
    batch.wait_for_pods(ready=2)
    first, second = batch.pods()
    first.fail()
    batch.expect(failedIndexes=1, active=1, Failed=False)
    second.succeed()
    batch.expect(completedIndexes=1, Failed=True)


@pytest.mark.needs_feature("JobSuccessPolicy")
def test_a_success_policy_completes_a_job_early(scenario):
    """Only the index that the rule names ends the Job."""
    policy = {"rules": [{"succeededIndexes": "0"}]}
    batch = scenario.apply("job.yaml", completionMode="Indexed", successPolicy=policy)
    batch.wait_for_pods(ready=3)
    leader, follower, _ = batch.pods()
    follower.succeed()
    batch.expect(completedIndexes=1, Complete=False)
    leader.succeed()
    batch.wait_for_pods(running=0, terminating=0)
    batch.expect(Complete=True)


@pytest.mark.reproduces("job-deadline-lost-to-batch")
def test_a_job_whose_pod_turns_ready_keeps_its_deadline(scenario):
    """It fails at its activeDeadlineSeconds."""
    batch = scenario.apply("job.yaml", parallelism=1, activeDeadlineSeconds=6, ready=False)
    batch.wait_for_pods(running=1)
    batch.pods()[0].ready()
    batch.pods()[0].unready()  # or its end would show another bug, in `ready`


@pytest.mark.takes(seconds=10)
@pytest.mark.reproduces("job-deadline-lost-to-namesake")
def test_a_job_that_is_made_again_keeps_its_deadline(scenario):
    """A Job is deleted before its deadline. Another of the same name fails at its own."""
    for again in (True, False):
        # Older releases write no start time for a Job that has no pod.
        batch = scenario.apply("job.yaml", parallelism=1, activeDeadlineSeconds=6, ready=False)
        if again:
            scenario.hold(3)
            batch.delete()
            batch.wait_until_gone()
