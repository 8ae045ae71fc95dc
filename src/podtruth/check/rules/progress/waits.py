"""Whose turn it is, while a scenario waits for a workload's pods."""

from collections.abc import Iterator
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.reasons import Code, Reason
from podtruth.history.objects import Custom, Pod, Workload
from podtruth.history.records import COLLECTOR, Action, Fault, Wait
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.resourcequota import ResourceQuota
from podtruth.model.obstacles import obstacles, unheard_until
from podtruth.model.pods import deadline

# A scenario sits out a retry that is at most this far off, and else leaves the wait unjudged. This
# is podtruth's own choice: a retry may take 17 minutes, which is too long for a test.
LONGEST_BACKOFF = 60.0
# An operator that must finish its work may be quiet for this long after a fault or a step, as it
# waits to retry. Each has its own rate limiter, so this is podtruth's own choice. It is enough for
# 12 failures in a row with client-go's default.
OPERATOR_RETRY_SECONDS = 15.0
_NO_WAIT_SECONDS = 0.5  # a shorter one was a condition that the scenario required


class Holdup(NamedTuple):
    """Why a wait is not over yet."""

    reason: str = ""
    controller: str = ""  # the controller that owes the next step, if one does
    backoff: float = 0  # how long after `moved` that controller may rightly hold back
    moved: float = 0  # when something last moved, or is next due to
    final: bool = False  # it will not go away by waiting
    over_quota: bool = False


def unmet(case: Case, uid: str | None = None) -> Iterator[tuple[Wait, Holdup]]:
    """The waits that the scenario gave up: all, or those for one workload."""
    for wait in case.replay.records(Wait):
        subject = wait.subject.uid if wait.subject else ""
        if wait.met or wait.promised or uid not in (None, subject):
            continue
        owner = case.workload(subject)
        if owner and (wait.pods or isinstance(owner.first, Custom)):
            yield wait, holdup(case, owner, wait.t, wait.gated)
        else:
            yield wait, Holdup(wait.reason)


def in_vain(wait: Wait, found: str) -> Reason:
    text = f"the scenario needed {wait.what}, and did not get that"
    if (seconds := wait.t - wait.since) >= _NO_WAIT_SECONDS:
        text = f"the scenario needed {wait.what}, and after {seconds:.0f} s it gave up"
        text += f": {found}" if found else ""
    return Reason(Code.NEVER_REACHED, text)


def holdup(case: Case, owner: Life[Workload], t: float, gated: bool) -> Holdup:
    """Only a controller that nothing else is holding up is named."""
    replay, controller, spec = case.replay, case.kind(owner).controller, owner.as_of(t)
    lives, custom = case.pods(owner), isinstance(spec, Custom)
    family = [owner, *replay.dependents(owner, Workload)]
    uids = {life.uid for life in family}
    pods = [p for life in lives if (p := life.state.at(t)) and (custom or p.controller in uids)]
    pods.sort(key=lambda pod: (len(pod.name), pod.name))
    found = "found " + (", ".join(f"{pod.name} {pod.state}" for pod in pods[:6]) or "no pods")
    moved = max([0, *(m for life in lives for m in life.state.times if m <= t)])
    if reason := _pod_in_the_way(replay, pods, t, gated, custom):
        return Holdup(reason, moved=moved)
    if custom and owner.deleted > t and _must_finish(replay, t):
        ended = max([moved, *(fault.t for fault in replay.records(Fault))])
        return Holdup(found, spec.kind, OPERATOR_RETRY_SECONDS, ended)
    if custom:  # nobody knows what an operator, or its finalizer, may rightly wait for
        return Holdup(f"{found}, and its operator took no further step", moved=moved)
    if owner.deleted <= t:
        return Holdup(found, COLLECTOR, moved=max(moved, owner.deleted))
    if controller.owes and (step := controller.owes(owner, pods, replay, t)) and step.regardless:
        return Holdup(found, spec.kind, moved=max(moved, step.due))

    refused = [o for life in family for o in replay.remembered(obstacles, life) if o.start <= t]
    if standing := [one for one in refused if t < one.lifted]:
        last = max(standing, key=lambda one: (bool(one.message), one.start))
        full = last.charge and f"the quota {last.charge.quota} is full"
        reason = last.message or full or f"its next pod cannot be created ({last.sort})"
        final = last.sort not in ("quota", "name taken")
        return Holdup(reason, moved=moved, final=final, over_quota=last.sort == "quota")
    if (unheard := unheard_until(owner, replay, moved)) > t:
        why = "the account may not read Events" if unheard == FOREVER else "Events may be dropped"
        return Holdup(f"{found}, and a refusal would go unseen, since {why}", moved=moved)
    moved = max([moved, *(one.lifted for one in refused)])
    retry = max([moved, *(one.end for one in refused)]) - moved
    if retry > LONGEST_BACKOFF:
        reason = "it was refused so often that its controller may back off for minutes"
        return Holdup(reason, backoff=LONGEST_BACKOFF + spec.min_ready, moved=moved)
    failed = sum(pod.as_of(t).phase == "Failed" for pod in replay.dependents(owner, Pod))
    deadlines = [deadline(pod, spec.min_ready, replay)[1] for pod in pods if pod.ready]
    # An availability timer may be one round late.
    backoff = retry + controller.backoff(failed) + spec.min_ready
    return Holdup(found, spec.kind, backoff, max([moved, *deadlines]))


def _pod_in_the_way(replay: Replay, pods: list[Pod], t: float, gated: bool, custom: bool) -> str:
    for pod in pods:
        if custom and pod.deleting and pod.uid in pinned(replay):  # its operator may need it gone
            return f"the scenario's finalizer holds {pod.name}"
        starting = pod.phase == "Pending" or not (pod.ready or gated)
        if not pod.terminal and (pod.deleting or starting):
            events = replay.events_about(replay.lives[pod.uid])
            said = [f": {event.message}" for moment, event in events if moment <= t]
            # The scheduler's Event keeps the message of its first try. The condition has the last.
            if pod.trouble and pod.trouble.message:
                said.append(f": {pod.trouble.message}")
            return f"{pod.name} is still {pod.state}{''.join(said[-1:])}"
    return ""


def pinned(replay: Replay) -> set[str]:
    """The pods that the scenario gave a finalizer."""
    return {action.subject.uid for action in replay.records(Action) if action.verb == "pin"}


def _must_finish(replay: Replay, t: float) -> bool:
    """Whether an operator owes the work: a fault cut into it, or it has done the like before."""
    asked = any(action.verb == "rest" and action.t <= t for action in replay.records(Action))
    struck = any(fault.t <= t for fault in replay.records(Fault))
    return (asked or struck) and not replay.of_kind(ResourceQuota)
