"""What counts as a backlog, and how much lateness one leaves undecided."""

from podtruth.history import records as r
from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import Story
from tests.tolerances.tables import counted_after, outcome, table


def turns_of_2_s(seconds):
    story = Story()
    story.add(r.Backlog(55, 25, "ReplicaSet", objects=10, longest=2))
    return counted_after(story, seconds)


def _beside(turns, seconds=3.5, story=None):
    """Other ReplicaSets, each with when its spec changes and when it is served."""
    story = story or Story()
    for index, (changed, served) in enumerate(turns):
        story.at(1).workload(ReplicaSet, f"other-{index}", namespace="elsewhere", status={})
        story.status(f"other-{index}", observedGeneration=1)
        story.at(changed).spec(f"other-{index}", template="t2")
        story.at(served).status(f"other-{index}", observedGeneration=2)
    return counted_after(story, seconds)


def others_wait(seconds):
    return _beside((25 + index / 2, 25 + index / 2 + seconds) for index in range(24))


def others_are_served_every(seconds):
    """Each has waited for most of two pauses."""
    served = (22 + index * seconds for index in range(10))
    return _beside((t - 1.8 * seconds, t) for t in served)


def slow_ones_in_a_row(slow):
    """They wait for 2 s, from about 30 s on. The rest are served at once."""
    prompt = [(t, t + 0.01) for t in (28, 29, 30, 31, 31.8)]
    return _beside([*prompt, *((30 + n / 10, 32 + n / 10) for n in range(slow))], seconds=4.5)


def queue_pauses_for(seconds):
    """It is behind until 28 s. Three more objects have waited since then, through the pause."""
    before = [(22 + n / 2, 24 + n / 2) for n in range(9)]
    return _beside([*before, *((27.9, 28 + seconds + n / 10) for n in range(3))])


def _confined():
    story = Story()
    story.add(r.Confined(0.6, "forbidden"))
    return story


def confined(seconds):
    return counted_after(_confined(), seconds)


def confined_with_prompt_answers_every(seconds):
    changes = (30 + n * seconds for n in range(3))
    return _beside(((t, t + 0.01) for t in changes), story=_confined())


@table(
    (turns_of_2_s, 8.9, "inconclusive backlog"),
    (turns_of_2_s, 9.1, "fail stale"),
    (others_wait, 1.1, "inconclusive backlog"),
    (others_wait, 0.9, "fail stale"),
    (others_are_served_every, 1.4, "inconclusive backlog"),
    (others_are_served_every, 1.6, "fail stale"),
    (slow_ones_in_a_row, 3, "inconclusive backlog"),
    (slow_ones_in_a_row, 2, "fail stale"),
    (queue_pauses_for, 4.9, "inconclusive backlog"),
    (queue_pauses_for, 5.1, "fail stale"),
    (confined, 302.9, "inconclusive unseen_backlog"),
    (confined, 303.1, "fail stale"),
    (confined_with_prompt_answers_every, 3, "inconclusive unseen_backlog"),
    (confined_with_prompt_answers_every, 2, "fail stale"),
)
def test_backlog(story, arguments, expected):
    assert outcome(story(*arguments)) == expected
