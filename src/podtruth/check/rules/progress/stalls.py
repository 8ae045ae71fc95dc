"""A workload that differs from its spec, has no obstacle, and takes no step.

This needs no scenario to say what it waits for: each kind's controller knows the step that it owes.
"""

from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged, about, lasting
from podtruth.check.reasons import Code, Reason
from podtruth.history.objects import Namespace, Pod, Workload
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, TICK
from podtruth.model.controller import OwedStep
from podtruth.model.lag import TIMER_ROUNDING
from podtruth.model.obstacles import obstacles, unheard_until
from podtruth.model.pods import deadline, descendants

# The field of a finding about a pod that a quota once refused, and now has room for.
RETRY = "retry"
_NO_EVENTS = Reason(
    Code.PROGRESS_NOT_JUDGED,
    "a controller took no step, and only Events would tell if it was refused; "
    "grant list and watch on events",
)
_EVENTS_DROPPED = Reason(
    Code.PROGRESS_NOT_JUDGED,
    "a controller took no step, and had sent so many Events that it would tell of a refusal only "
    "after 5 to 22 minutes; watch for longer",
)


def stalls(case: Case, owner: Life[Workload]) -> Iterator[Finding | Unjudged]:
    """Looks at each stretch of time in which none of its pods, and no spec, changed."""
    replay, owes, lag = case.replay, case.kind(owner).controller.owes, case.lags.with_timers(owner)
    if not owes or (owner.uid, "progress") in case.unrecorded:
        return
    family = [owner, *replay.dependents(owner, Workload)]
    uids, lives = {life.uid for life in family}, descendants(owner, replay)
    moments = {t for life in lives for t in life.state.times}
    moments.update(t for life in family for t in life.state.map(lambda w: w and w.generation).times)
    begin = max(owner.born, replay.start)
    end = min(replay.end, owner.deleted, *(n.deleted for n in replay.beside(owner, Namespace)))
    edges = [begin, *sorted(t for t in moments if begin < t < end), end]
    unborn, alive = sorted(lives, key=attrgetter("born"), reverse=True), list[Life[Pod]]()

    def look(t: float) -> tuple[OwedStep | None, list[Pod]]:
        """Only ever later than the last time."""
        while unborn and unborn[-1].born <= t:
            alive.append(unborn.pop())
        alive[:] = [life for life in alive if life.gone > t]
        pods = [pod for life in alive if (pod := life.state.at(t)) and pod.controller in uids]
        return owes(owner, pods, replay, t), pods

    reported_until = -FOREVER
    for index, (since, until) in enumerate(pairwise(edges)):
        if until <= reported_until or until <= lag.bare.step_due(since):
            continue
        step, pods = look(t := until - TICK / 2)
        if step is None:
            continue
        start, unheard, awaits_retry = max(since, step.due), -FOREVER, False
        if not step.regardless:
            unblocked, awaits_retry = _unblocked_since(owner, replay, since, t)
            # A timer for minReadySeconds may be a round late, which the counts tell of.
            seconds = owner.as_of(t).min_ready
            available = (deadline(pod, seconds, replay)[1] for pod in pods if pod.ready)
            start = max(start, unblocked, *(m + seconds + TIMER_ROUNDING for m in available))
            unheard = -FOREVER if awaits_retry else unheard_until(owner, replay, start)
        if until <= lag.step_due(start):
            continue
        reported_until = until
        if not awaits_retry:  # a pod may change, and help nothing
            for later in edges[index + 2 :]:
                if (look(later - TICK / 2)[0] or OwedStep("")).text != step.text:
                    break
                reported_until = later
        if reported_until <= unheard:
            # A step that came in the end may have been refused until then, like any other.
            blinds = reported_until >= replay.end
            yield Unjudged(
                "progress", owner, start, reported_until, refusal_unheard(unheard), blinds
            )
            continue
        yield about(
            owner,
            "progress",
            f"its controller did not {step.text}, although nothing was in its way",
            field=RETRY if awaits_retry else None,
            excess=lag.step_excess(start, reported_until),
            **lasting(replay, owner, start, reported_until),
        )


def refusal_unheard(until: float) -> Reason:
    """Why a missing step is not judged, given the time from `unheard_until`."""
    return _NO_EVENTS if until == FOREVER else _EVENTS_DROPPED


def _unblocked_since(
    owner: Life[Workload], replay: Replay, since: float, t: float
) -> tuple[float, bool]:
    """When the last obstacle of this stretch ended, and whether a quota was among them.

    A user sees that a quota has room, and expects the pod. So the wait for that retry counts, and
    the catalogue knows it as a bug. Nobody can see when another refusal is lifted.
    """
    met = [one for one in replay.remembered(obstacles, owner) if one.start <= t and since < one.end]
    ends = (one.lifted if one.sort == "quota" else one.end for one in met)
    return max(ends, default=-FOREVER), any(one.sort == "quota" for one in met)


def owes_a_step(case: Case, owner: Life[Workload]) -> bool:
    """Whether it, or a workload of its own, has a step due at the end of the history.

    Not while one of them is refused: then a Deployment waits for its ReplicaSet, too.
    """
    replay, t = case.replay, case.replay.end
    lives = [life for life in (owner, *replay.dependents(owner, Workload)) if life.deleted > t]
    met = (one for life in lives for one in replay.remembered(obstacles, life))
    if any(one.start <= t <= one.end for one in met):
        return False
    return any((step := case.owed_step(life, t)) and step.due <= t for life in lives)
