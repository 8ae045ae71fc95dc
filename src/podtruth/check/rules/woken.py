"""`woken`: a controller that was at rest did something when it was woken.

A controller is level-triggered: each sync works from the whole state, and not from the event that
brought it about. So once it has synced, another sync finds nothing to do. If it does find
something, it had missed the event that called for it, and would have gone on missing it for hours:
the informers' resync is at least 12 h away.

That needs no truth, so it holds for every field and every step of every kind.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.reasons import Code, Reason
from podtruth.check.rest import content, last_news, pending
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Object, Pod, Workload
from podtruth.history.records import Waking
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.text import duration


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding | Unjudged]:
    for waking in case.replay.records(Waking):
        if owner.state.at(waking.since) is None:
            continue
        if why := pending(case, owner, waking.since):
            yield _not_judged(owner, waking, why)
        elif owner.uid not in waking.changed:
            yield _not_judged(owner, waking, "it was not at rest, or not the scenario's to touch")
        elif reactions := sorted(_reactions(case, owner, waking)):
            yield _judged(case, owner, waking, *reactions[0])


def _judged(
    case: Case, owner: Life[Workload], waking: Waking, t: float, what: str, field: str
) -> Finding | Unjudged:
    news = last_news(case, owner, t)
    if not case.lags.with_timers(owner).is_late(news, waking.since):
        return _not_judged(owner, waking, "something else changed just then")
    if _copies_annotations(case, owner, waking):
        return _not_judged(owner, waking, "its controller copies annotations into a template")
    text = f"it had been at rest for {duration(waking.since - news)}, yet once woken, {what}"
    return about(owner, "woken", text, field=field or None, start=waking.since, at=t)


def _not_judged(owner: Life[Workload], waking: Waking, why: str) -> Unjudged:
    reason = Reason(Code.NOT_JUDGED, f"waking tells nothing, since {why}")
    return Unjudged("woken", owner, waking.since, waking.t, reason)


def _reactions(
    case: Case, owner: Life[Workload], waking: Waking
) -> Iterator[tuple[float, str, str]]:
    """Each (when, what, field)."""
    if paths := waking.changed[owner.uid]:
        # A history keeps only a part of a status, so the write that changed it may not stand out.
        told = owner.state.map(lambda spec: spec and spec.told).times
        t = next((t for t in told if waking.since < t <= waking.t), waking.t)
        yield t, f"its controller changed status.{', status.'.join(paths[:5])}", paths[0]
    makes_pods = case.kind(owner).controller.makes_pods
    for life in case.replay.dependents(owner, Object):
        for t in life.state.map(content).times:
            if waking.since < t <= waking.t and (step := _step(owner, life, t, makes_pods)):
                yield t, f"its controller {step} {life.label}", ""


def _step(owner: Life[Workload], life: Life[Object], t: float, makes_pods: bool) -> str:
    """What a write to a dependent shows its owner's controller to have done."""
    before, after = life.state.before(t), life.state.at(t)
    if isinstance(life.first, Pod | Workload) and not makes_pods:
        return ""  # a CronJob's Jobs come by the clock
    if before is None:
        return "created"
    if t == life.deleted:
        return "deleted"
    if after is None:
        return ""
    if (before.controller == owner.uid) != (after.controller == owner.uid):
        return "adopted" if after.controller == owner.uid else "released"
    if isinstance(before, Workload) and isinstance(after, Workload):
        return "scaled" if before.replicas != after.replicas else ""
    if isinstance(before, Pod):  # the rest of a pod is its kubelet's
        return "took its finalizer off" if before.finalizers != after.finalizers else ""
    return "rewrote"


def _copies_annotations(case: Case, owner: Life[Workload], waking: Waking) -> bool:
    """Some operators do, and then the touch itself begins a rollout."""
    return any(
        life.as_of(waking.since).template != life.as_of(FOREVER).template
        for life in case.replay.dependents(owner, Workload)
    )


RULE = Rule(check, Sort.FACT, "At rest, waking a controller should change nothing.")
