"""An `expect` needs only the object's own status, so it is never dropped for lack of a truth."""

import pytest

from podtruth.check.reasons import Code
from podtruth.history import records as r
from podtruth.model.kinds.job.record import Job
from tests.story import Story, healthy_replica_set


def foreign_job():
    story = healthy_replica_set(Story())
    story.workload(Job, "job", foreign=True, status={"active": 2})
    return story, "job", "active"


def pods_unreadable():
    story = healthy_replica_set(Story())
    story.add(r.Unwatched(0.1, "Pod", False, "forbidden"))
    return story, "rs", "replicas"


@pytest.mark.parametrize("tell", [foreign_job, pods_unreadable])
@pytest.mark.parametrize(("expected", "broken"), [(2, False), (3, True)])
def test_it_is_judged_on_an_object_that_has_no_truth(tell, expected, broken):
    story, name, field = tell()
    story.add(r.Expect(5, story.subject(name), field, expected))
    result = story.judge(20)
    assert [(f.rule, f.name, f.reported) for f in result.findings] == (
        [("claim", name, 2)] if broken else []
    )
    assert (result.verdict == "fail") is broken


def test_one_on_an_object_that_was_never_seen_is_no_pass():
    story = healthy_replica_set(Story())
    story.add(r.Expect(5, r.Subject("Job", "unseen", "its-uid"), "active", 1))
    result = story.judge(20)
    (reason,) = result.reasons
    assert (result.verdict, reason.code) == ("inconclusive", Code.NOT_JUDGED)
    assert "expects active of Job unseen, which was never seen" in reason.text
    assert "the rule `claim`" in [item.what for item in result.not_judged]
