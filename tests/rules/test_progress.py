"""How long a controller may hold back after a quota has refused it, and has then been raised."""

import pytest

from podtruth.check.case import Case
from podtruth.check.rules.progress.stalls import owes_a_step
from podtruth.check.rules.progress.waits import holdup
from podtruth.history import records as r
from podtruth.history.objects import Trouble
from podtruth.history.replay import Replay
from podtruth.model.kinds.resourcequota import ResourceQuota
from tests.custom.widgets import widget
from tests.story import FIRST_RETRY, Story, pod_limit, pods_used, stateful_set

OVER_QUOTA = "exceeded quota: cap, requested: pods=1, used: pods=0, limited: pods=0"


def holding_up(story, name, t):
    case = Case(Replay(story.history(), end=t))
    return holdup(case, case.workload(story.subject(name).uid), t, gated=False)


def after(refusals, *, woken=False, audited=True):
    """The times are those of its refusals, in seconds after it was scaled up."""
    story = stateful_set(Story(audited=audited), 0)
    story.new(ResourceQuota, "cap", **pod_limit(0), **pods_used(0))
    story.at(10).scale("web", 2)
    began = story.t
    for t in refusals:
        story.at(max(began + t, story.t))
        if woken:
            story.change("web", labels={"touched": str(t)})
        story.refuse("web", message=OVER_QUOTA)
    story.change("cap", **pod_limit(2))
    return holding_up(story, "web", story.t + 0.001)


def retries(count):
    return [FIRST_RETRY * (2**n - 1) for n in range(count)]


def evenly(count, within):
    return [within * n / count for n in range(count)]


@pytest.mark.parametrize(
    ("refusals", "how", "pause"),
    [
        (retries(3), {}, 0.02),
        (retries(11), {}, 5.12),
        (evenly(11, within=1), {"woken": True}, 5.12),
        ([0, 40.955], {"audited": False}, 40.96),
    ],
    ids=["a few", "retries alone", "woken meanwhile", "events dropped"],
)
def test_the_next_retry_is_waited_for(refusals, how, pause):
    """`pause` is the work queue's. Two more failures may have gone unheard, and no more."""
    found = after(refusals, **how)
    assert found.controller == "StatefulSet"
    assert pause - 0.01 <= found.backoff <= 4 * pause + 0.01


def test_a_controller_that_may_back_off_for_minutes_is_not_blamed():
    found = after(evenly(17, within=1.3), woken=True)
    assert not found.controller
    assert found.reason == "it was refused so often that its controller may back off for minutes"


@pytest.mark.parametrize(("pinned", "blamed"), [(True, ""), (False, "Widget.example.com")])
def test_an_operator_may_wait_for_a_finished_pod_that_the_scenario_holds(pinned, blamed):
    story = widget({})
    story.pod("p0", "w", ready=True)
    if pinned:
        story.add(r.Action(story.t, "pin", story.subject("p0")))
    story.terminate("p0")
    story.change("p0", phase="Succeeded", ready=False)
    story.add(r.Action(story.t, "rest", story.subject("w")))
    assert holding_up(story, "w", 30).controller == blamed


def test_a_pending_pod_is_explained_by_the_schedulers_last_word():
    story = Story()
    stateful_set(story, 1)
    story.at(5).refuse("web-0", message="unbound claims")
    last = Trouble("Unschedulable", "didn't match pod anti-affinity rules")
    story.at(6).change("web-0", phase="Pending", ready=False, trouble=last)
    assert holding_up(story, "web", 20).reason == f"web-0 is still pending: {last.message}"


@pytest.mark.parametrize(("room", "owed"), [(2, True), (0, False)])
def test_only_a_quota_that_refuses_lets_a_workload_rest_short_of_its_pods(room, owed):
    story = stateful_set(Story(), 0)
    story.new(ResourceQuota, "cap", **pod_limit(room), **pods_used(0))
    story.at(10).scale("web", 2)
    case = Case(Replay(story.history(), end=12))
    assert owes_a_step(case, case.workload(story.subject("web").uid)) == owed
