"""How many pods a controller may make in vain, and how quickly."""

from podtruth.model.kinds.replicaset import ReplicaSet
from tests.story import Story
from tests.tolerances.tables import table


def rejected_in_turn(pods, within):
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=1)
    for number in range(pods):
        story.at(2 + number * within / (pods - 1)).pod(f"p{number}", "rs")
        story.change(f"p{number}", phase="Failed")
    return story


def rejected_together(pods):
    story = Story()
    story.workload(ReplicaSet, "rs", replicas=pods)
    for number in range(pods):
        story.pod(f"p{number}", "rs")
    for number in range(pods):
        story.change(f"p{number}", phase="Failed")
    return story


@table(
    (rejected_in_turn, 9, 5, 0),
    (rejected_in_turn, 10, 5, 1),
    (rejected_in_turn, 40, 5, 1),
    (rejected_in_turn, 10, 61, 0),
    (rejected_in_turn, 10, 59, 1),
    (rejected_together, 25, 0),
)
def test_loops(story, arguments, expected):
    told = story(*arguments)
    assert len(told.findings(told.t + 1, "loop")) == expected
