"""The audit log says who deleted a pod and what was refused. Without it, a rule says it gave up."""

import pytest

from podtruth.check.reasons import Code
from podtruth.history import objects as o
from podtruth.history import records as r
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.obstacles.refusals import EVENT_BURST
from tests.story import Story, honest, pod_limit, pods_used, stateful_set

REFUSALS = {
    "webhook": 'admission webhook "policy" denied the request',
    "quota": "exceeded quota: cap, requested: pods=1, used: pods=2, limited: pods=2",
    "name taken": 'pods "web-2" already exists',
    "no message": "",
}


def shared(audited):
    """From the second second on, another program may delete its pods."""
    story = stateful_set(Story(audited=audited), 3)
    story.add(r.Action(2, "share", r.Subject("Namespace", "ns")))
    return story.at(10)


def two_updated_at_once(audited):
    story = shared(audited)
    story.spec("web", template="t2")
    story.new(o.ControllerRevision, "r2", "web", template="t2")
    story.change("web", update_revision="r2")
    return story, ("web-2", "web-1"), "budget"


def lowest_removed_first(audited):
    story = shared(audited)
    story.spec("web", replicas=1)
    return story, ("web-1",), "order"


def judged(tell, by):
    story, victims, rule = tell(audited=by is not None)
    for name in victims:
        if by is not None:
            story.add(r.Deletion(story.t, name, by))
        story.terminate(name)
    result = honest(story, "web").judge(15)
    broken = rule in {finding.rule for finding in result.findings}
    given_up = f"the rule `{rule}` on StatefulSets" in [item.what for item in result.not_judged]
    return result.verdict, broken, given_up


@pytest.mark.parametrize("tell", [two_updated_at_once, lowest_removed_first])
class TestADeletionInASharedNamespace:
    def test_fails_if_the_controller_asked_for_it(self, tell):
        assert judged(tell, by="StatefulSet") == ("fail", True, False)

    def test_passes_if_an_outsider_did(self, tell):
        assert judged(tell, by="") == ("pass", False, False)

    def test_is_listed_as_not_judged_with_no_audit_log(self, tell):
        assert judged(tell, by=None) == ("pass", False, True)


def lacking_a_pod(**header):
    story = stateful_set(Story(**header), 2)
    story.at(5).spec("web", replicas=3)
    return honest(story, "web")


SOURCES = pytest.mark.parametrize("audited", [True, False], ids=["audit log", "Events"])
SORTS = pytest.mark.parametrize("message", REFUSALS.values(), ids=REFUSALS)


@SOURCES
@SORTS
def test_one_old_refusal_does_not_explain_a_standstill_for_good(audited, message):
    story = lacking_a_pod(audited=audited)
    story.refuse("web", message=message)
    result = story.judge(120)
    assert result.verdict == "fail"
    assert [(f.rule, f.bug) for f in result.findings] == [("progress", None)]


@SOURCES
@SORTS
def test_a_refusal_that_comes_at_every_retry_does(audited, message):
    story = lacking_a_pod(audited=audited)
    if "quota" in message:
        story.new(ResourceQuota, "cap", **pod_limit(2), **pods_used(2))
    assert story.keep_refusing("web", 120, message).judge(120).verdict == "pass"


def events_unreadable(audited):
    story = lacking_a_pod(audited=audited)
    story.add(r.Unwatched(0.1, "Event", False, "forbidden"))
    return story


def events_rate_limited(audited):
    """Before 1.32, each pod that it creates uses up one of the Events that it may send."""
    story = stateful_set(Story("1.31.0", audited=audited), EVENT_BURST)
    story.at(5).spec("web", replicas=EVENT_BURST + 1)
    return honest(story, "web")


@pytest.mark.parametrize("tell", [events_unreadable, events_rate_limited])
def test_a_standstill_whose_refusal_would_go_unseen_is_no_pass(tell):
    result = tell(audited=False).judge(120)
    assert (result.verdict, result.findings) == ("inconclusive", ())
    assert [reason.code for reason in result.reasons] == [Code.PROGRESS_NOT_JUDGED]
    assert "the rule `progress` on StatefulSets" in [item.what for item in result.not_judged]


@pytest.mark.parametrize("tell", [events_unreadable, events_rate_limited])
def test_the_audit_log_needs_no_events(tell):
    assert [f.rule for f in tell(audited=True).judge(120).findings] == ["progress"]


@pytest.mark.parametrize("tell", [events_unreadable, events_rate_limited])
def test_a_wait_that_was_given_up_then_is_no_pass_either(tell):
    story = tell(audited=False)
    story.at(12).give_up("web", since=5)
    result = story.judge(13)
    assert result.verdict == "inconclusive"
    assert "a refusal would go unseen" in result.reasons[0].text


def test_a_rate_limit_on_events_ends():
    assert [f.rule for f in events_rate_limited(audited=False).judge(1500).findings] == ["progress"]
