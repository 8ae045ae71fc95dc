"""What a ResourceQuota's `used.pods` should say.

Two writers keep it. Admission adds one before a pod is stored. The controller counts afresh from
its cache, but only when a pod ends, when the limits change, and every five minutes. So a charge
for a create that then failed, or a count that missed a pod just made, rightly lasts until then.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from podtruth.history.objects import Pod, ResourceQuota, StatefulSet
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, combine
from podtruth.truth.counting import Between, Span, Truth, count, undefined_while

FIELD = "used.pods"
RECOUNT_SECONDS = 300.0


def truth(owner: Life[ResourceQuota], replay: Replay) -> dict[str, Truth]:
    if owner.first.scoped or not any(FIELD in quota.status for _, _, quota in owner.versions()):
        return {}
    pods = replay.pods_beside(owner)
    used = count((span for life in pods for span in _counted(life, replay)), "{} pod{s} existed")
    ahead = count((Span(life.born - replay.budget, life.born, "") for life in pods), "").steps
    used.steps = combine(lambda n, soon: Between(n.low, n.high + soon.high), used.steps, ahead)

    over, under = _lasting_errors(owner, replay, used)
    used.steps = combine(
        lambda n, more, fewer: Between(n.low - fewer.high, n.high + more.high),
        used.steps,
        count(over, "").steps,
        count(under, "").steps,
    )
    undefined_while(owner.state.map(lambda q: not q or FIELD not in q.status), [used])
    return {FIELD: used}


def _counted(life: Life[Pod], replay: Replay) -> Iterator[Span]:
    for a, b, pod in life.versions():
        # A pod that outstays its grace period drops out, though no timer fires for it.
        expired = FOREVER if pod.expires is None else replay.local(pod.expires)[0]
        if not pod.terminal:
            yield Span(a, min(b, expired), pod.name)
            yield Span(max(a, expired), b, pod.name, FOREVER)


def _lasting_errors(
    owner: Life[ResourceQuota], replay: Replay, used: Truth
) -> tuple[list[Span], list[Span]]:
    """One span for each pod too many, and for each too few, that a write rightly left."""
    pods, budget = replay.pods_beside(owner), replay.budget
    births = sorted(life.born for life in pods)
    # Only a StatefulSet tries twice to create a pod of one name, and only around its birth.
    sets = {life.uid for life in replay.of_kind(StatefulSet)}
    retried = sorted(life.born for life in pods if life.first.controller in sets)
    recounts = sorted(
        [life.state.first(lambda p: not p or p.terminal, life.born) for life in pods]
        + owner.state.map(lambda quota: quota and quota.hard).times
    )

    def near(times: list[float], t: float) -> int:
        return bisect_right(times, t + budget) - bisect_left(times, t - budget)

    over: list[Span] = []
    under: list[Span] = []
    previous = None
    for t, replaced, said in owner.state.map(lambda q: q.status.get(FIELD) if q else None).pieces(
        owner.born
    ):
        if said is None:
            continue
        later = bisect_right(recounts, t)
        recount = min(recounts[later] if later < len(recounts) else FOREVER, t + RECOUNT_SECONDS)
        seen = used.steps.during(t, min(t + budget, replaced, recount))
        unseen = t <= replay.start  # nothing is known of what led to this value
        if unseen or near(retried, t):
            surplus = said - min(value.high for value in seen)
            over += [Span(t, recount, "")] * min(surplus, 1000 if unseen else near(retried, t) * 3)
        if previous is None or said < previous:
            missed = max(value.low for value in seen) - said
            under += [Span(t, recount, "")] * min(missed, 1000 if unseen else near(births, t))
        previous = said
    return over, under
