"""How long the refusals of its ReplicaSet excuse a Deployment's status."""

from tests.rollouts import at_rest
from tests.story import Story
from tests.tolerances.tables import outcome, table


def _refused(times, **spec):
    story = at_rest(Story("1.34.3", audited=True), 1).at(5)
    story.spec("d", template="t2", **spec)
    story.change("d", reason="ReplicaSetCreateError")
    for attempt in range(times):
        story.at(5 + 0.005 * 2**attempt).refuse("d")
    return story


def is_left_alone_after_refusals(times):
    """Its controller gives up after 15 retries, two of which we may not hear of."""
    return _refused(times).judge(1000)


def is_woken_after_its_last_retry(refused_again):
    story = _refused(16).at(500)
    story.change("d", labels={"woken": "1"})
    if refused_again:
        story.at(500.1).refuse("d")
    return story.judge(520)


def is_paused(paused):
    return _refused(16, paused=paused).judge(200)


@table(
    (is_left_alone_after_refusals, 16, "known deployment-frozen-by-refusal"),
    (is_left_alone_after_refusals, 12, "fail stale"),
    (is_left_alone_after_refusals, 0, "fail stale"),
    (is_woken_after_its_last_retry, True, "known deployment-frozen-by-refusal"),
    (is_woken_after_its_last_retry, False, "fail stale"),
    (is_paused, False, "known deployment-frozen-by-refusal"),
    (is_paused, True, "fail stale"),
)
def test_refused_replicaset(story, arguments, expected):
    assert outcome(story(*arguments)) == expected
