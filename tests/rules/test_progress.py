"""How long a controller may hold back after a quota has refused it, and has then been raised."""

import pytest

from podtruth.history import records as r
from podtruth.history.replay import Replay
from podtruth.rules import progress
from tests.custom.widgets import widget
from tests.story import Story, stateful_set


def after(refusals, within):
    story = stateful_set(Story(), 0, replicas=2)
    for number in range(refusals):
        story.at(10 + within * number / refusals).refuse("web", message="exceeded quota: cap")
    story.add(r.Action(10 + within, "quota", r.Subject("ResourceQuota", "cap", ""), {}))
    replay = Replay(story.history(), end=11 + within)
    return progress.obstacle(
        replay, replay.lives[story.subject("web").uid], replay.end, gated=False
    )


@pytest.mark.parametrize(
    ("refusals", "within", "pause"),
    [(3, 0.1, 0.1), (11, 5.1, 5.12), (13, 1, 20.48), (2, 40, 40)],
    ids=["a few", "retries alone", "woken by its pods", "events dropped"],
)
def test_the_next_retry_is_waited_for(refusals, within, pause):
    obstacle = after(refusals, within)
    assert obstacle.controller == "StatefulSet"
    assert obstacle.backoff == pytest.approx(pause + 1, abs=0.01)


def test_a_controller_that_may_back_off_for_minutes_is_not_blamed():
    obstacle = after(17, within=1.3)
    assert not obstacle.controller
    assert obstacle.reason == "after 17 refusals its controller may back off for minutes"


@pytest.mark.parametrize(("pinned", "blamed"), [(True, ""), (False, "Widget.example.com")])
def test_an_operator_may_wait_for_a_finished_pod_that_the_scenario_holds(pinned, blamed):
    story = widget({})
    story.pod("p0", "w", ready=True)
    if pinned:
        story.add(r.Action(story.t, "pin", story.subject("p0")))
    story.terminate("p0")
    story.change("p0", phase="Succeeded", ready=False)
    story.add(r.Action(story.t, "rest", story.subject("w")))
    replay = Replay(story.history(), end=30)
    owner = replay.lives[story.subject("w").uid]
    assert progress.obstacle(replay, owner, replay.end, gated=False).controller == blamed
