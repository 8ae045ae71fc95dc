"""How a Job's policies decide what is counted, and how it ends."""

import pytest

from podtruth.history.objects import JOB_TRACKING
from podtruth.model.kinds.job.policies import failure_rules, indexes, success_rules
from podtruth.model.kinds.job.record import Job
from tests.story import Story

CODES = {"onExitCodes": {"operator": "In", "values": [42]}}


def job(**fields):
    story = Story()
    story.workload(Job, "job", replicas=3, completions=3, **fields)
    return story


def end(story, phase, index=None, **fields):
    story.pod(name := f"p{story.version}", "job", index=index)
    story.change(name, phase=phase, **fields)


@pytest.mark.parametrize(
    ("rule", "pod", "failed", "ends"),
    [
        ({"action": "FailJob", **CODES}, {"exits": (("main", 42),)}, 1, 1),
        ({"action": "FailJob", **CODES}, {"exits": (("main", 1),)}, 1, 0),
        ({"action": "Ignore", **CODES}, {"exits": (("main", 42),)}, 0, 0),
        (
            {"action": "FailJob", "onExitCodes": {"operator": "NotIn", "values": [42]}},
            {"exits": (("main", 1),)},
            1,
            1,
        ),
        (
            {"action": "FailJob", "onExitCodes": CODES["onExitCodes"] | {"containerName": "side"}},
            {"exits": (("main", 42),)},
            1,
            0,
        ),
        (
            {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]},
            {"conditions": ("DisruptionTarget=True",)},
            0,
            0,
        ),
    ],
)
def test_a_failure_rule(rule, pod, failed, ends):
    rules = failure_rules({"podFailurePolicy": {"rules": [rule]}})
    story = job(failure_policy=True, failure_rules=rules)
    end(story, "Failed", **pod)
    assert story.truth("job", 5).items() >= {("failed", failed), ("Failed", ends)}


@pytest.mark.parametrize(
    ("failures", "most", "lost", "ends"), [(1, 0, 0, 0), (2, None, 1, 0), (2, 0, 1, 1)]
)
def test_an_index_fails_past_its_limit(failures, most, lost, ends):
    story = job(indexed=True, failure_policy=True, index_limit=1, max_failed_indexes=most)
    for _ in range(failures):
        end(story, "Failed", 0)
    assert story.truth("job", 5).items() >= {("failedIndexes", lost), ("Failed", ends)}


@pytest.mark.parametrize(
    ("stopped", "failing", "lost"),
    [(5.3, True, (0, 1)), (5.3, False, 1), (15, True, 1), (None, True, 1)],
)
def test_a_pod_that_is_stopped_just_as_it_fails_may_leave_its_index_unlisted(
    stopped, failing, lost
):
    story = job(indexed=True, index_limit=0)
    story.pod("p", "job", index=0, finalizers=(JOB_TRACKING,))
    story.at(5).change("p", phase="Failed")
    if stopped:
        story.at(stopped).terminate("p")
    story.status("job", FailureTarget=int(failing))
    assert story.truth("job", 20)["failedIndexes"] == lost


@pytest.mark.parametrize(
    ("rule", "won", "complete"),
    [
        ({"succeededIndexes": "0,2"}, [0, 1], 0),
        ({"succeededIndexes": "0,2"}, [0, 2], 1),
        ({"succeededCount": 2}, [1], 0),
        ({"succeededIndexes": "1-2", "succeededCount": 1}, [2], 1),
    ],
)
def test_a_success_rule(rule, won, complete):
    rules = success_rules({"successPolicy": {"rules": [rule]}})
    story = job(indexed=True, success_policy=True, success_rules=rules)
    for index in won:
        end(story, "Succeeded", index)
    assert story.truth("job", 5)["Complete"] == complete


@pytest.mark.parametrize(("listed", "verdict"), [("1", "pass"), ("2", "fail"), ("", "fail")])
def test_the_completed_indexes_are_those_that_succeeded(listed, verdict):
    story = job(indexed=True, indexes={"completedIndexes": ()})
    end(story, "Succeeded", 1)
    for index in (0, 2):
        story.pod(f"running-{index}", "job", index=index)
    status = {"active": 2, "succeeded": 1, "completedIndexes": len(listed)}
    story.change("job", status=status, indexes={"completedIndexes": indexes(listed)})
    assert story.judge(20).verdict == verdict
