"""`progress`: a controller owed the next step, and did not take it.

Either a scenario gave up waiting for it, which is judged here, or the workload stood still.

Whether it was responsive elsewhere is for the judge to say, from the canary. A wait on the
scheduler or a kubelet names no controller and is no finding.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from podtruth.custom.lookup import kind_of
from podtruth.history.objects import Custom, Pod, Workload
from podtruth.history.records import Action, Fault, Unwatched, Wait
from podtruth.history.replay import Life, Replay
from podtruth.kinds.resourcequota import ResourceQuota
from podtruth.rules.cascade import COLLECTOR
from podtruth.rules.case import STARTUP_SECONDS, Case
from podtruth.rules.finding import Finding, Rule, about, duration
from podtruth.rules.progress.standing import stalls
from podtruth.truth.pods import deadline, descendants

OVER_QUOTA = "exceeded quota"
EVENT_LAG = 1.0
FIRST_RETRY = 0.005  # of a controller's work queue
LONGEST_BACKOFF = 60.0  # that a scenario sits out


class Obstacle(NamedTuple):
    """Why a wait is not over yet."""

    reason: str = ""
    controller: str = ""  # the controller that owes the next step, if one does
    backoff: float = 0  # how long that controller may rightly hold back
    moved: float = 0  # when something last moved, or is next due to
    final: bool = False  # it will not go away by waiting


def check(case: Case) -> Iterator[Finding]:
    awaited = list(_awaited(case))
    yield from awaited
    for stall in stalls(case):
        family = {stall.uid, case.replay.lives[stall.uid].last.controller}
        if not any(
            f.uid in family and f.start < stall.end and stall.start < f.end for f in awaited
        ):
            yield stall


def _awaited(case: Case) -> Iterator[Finding]:
    for wait, found in unmet(case.replay):
        if found.controller and wait.subject:
            actor = "the garbage collector" if found.controller == COLLECTOR else "its controller"
            quiet = wait.t - min(max(found.moved, wait.since), wait.t)
            yield about(
                case.replay.lives[wait.subject.uid],
                "progress",
                f"{actor} took no step for {duration(quiet)} while the scenario waited for "
                f"{wait.what} ({found.reason})",
                start=wait.t - quiet,
                at=min(wait.t, case.replay.end),
                seconds=quiet,
                excess=quiet - found.backoff - case.replay.budget,
            )


def unmet(replay: Replay) -> Iterator[tuple[Wait, Obstacle]]:
    for wait in (wait for wait in replay.records(Wait) if not (wait.met or wait.promised)):
        owner: Life[Any] | None = replay.lives.get(wait.subject.uid) if wait.subject else None
        if owner and isinstance(owner.first, Workload if wait.pods else Custom):
            yield wait, obstacle(replay, owner, wait.t, wait.gated or bool(wait.controller))
        else:
            yield wait, Obstacle(wait.reason)


def obstacle(replay: Replay, owner: Life[Workload], t: float, gated: bool) -> Obstacle:
    """Only a controller that nothing else is holding up is named."""
    kind, spec = kind_of(owner, replay), owner.as_of(t)
    lives = (kind.pods if kind.makes_pods else descendants)(owner, replay)
    family = {owner.uid, *(life.uid for life in replay.dependents(owner, Workload))}
    custom = isinstance(spec, Custom)
    pods = [p for life in lives if (p := life.state.at(t)) and (custom or p.controller in family)]
    pods.sort(key=lambda pod: (len(pod.name), pod.name))
    found = "found " + (", ".join(f"{pod.name} {pod.state}" for pod in pods[:6]) or "no pods")
    moved = max([0, *(m for life in lives for m in life.state.times if m <= t)])
    waiting, events = Obstacle(found, moved=moved), [e for e in replay.events if e[0] <= t]

    for pod in pods:
        if custom and pod.deleting and pod.uid in pinned(replay):  # its operator may need it gone
            return waiting._replace(reason=f"the scenario's finalizer holds {pod.name}")
        starting = pod.phase == "Pending" or not (pod.ready or gated)
        if not pod.terminal and (pod.deleting or starting):
            said = "".join([f": {e.message}" for _, e in events if e.about.uid == pod.uid][-1:])
            return waiting._replace(reason=f"{pod.name} is still {pod.state}{said}")
    if custom and owner.deleted > t and _must_finish(replay, t):
        ended = max([moved, *(fault.t for fault in replay.records(Fault))])
        return waiting._replace(controller=spec.kind, backoff=STARTUP_SECONDS / 2, moved=ended)
    if custom:  # nobody knows what an operator, or its finalizer, may rightly wait for
        return waiting._replace(reason=f"{found}, and its operator took no further step")
    if owner.deleted <= t:
        return waiting._replace(controller=COLLECTOR, moved=max(moved, owner.deleted))
    if kind.owes and (step := kind.owes(owner, pods, replay, t)) and step.regardless:
        return waiting._replace(controller=spec.kind, moved=max(moved, step.due))
    if any(record.kind == "Event" and not record.polled for record in replay.records(Unwatched)):
        return waiting._replace(reason=f"{found}, and the account may not read Events")

    acted = max([0, *(a.t for a in replay.records(Action) if a.verb != "recount" and a.t <= t)])
    backoff = kind.backoff(sum(p.as_of(t).phase == "Failed" for p in replay.dependents(owner, Pod)))
    if refused := [e for e in events if e[1].reason == "FailedCreate" and e[1].about.uid in family]:
        last, event = refused[-1]
        if OVER_QUOTA not in event.message and "already exists" not in event.message:
            return waiting._replace(reason=event.message, final=True)
        # Events queue up, so only one that comes well after the last step is about the present.
        if last > max([acted, *(p.born for p in replay.of_kind(Pod) if p.born <= t)]) + EVENT_LAG:
            return waiting._replace(reason=event.message)
        # Each refused sync doubles the pause, whether a retry or a pod's change began it, and a
        # raised quota wakes nobody. Events can be dropped, so the time gone by is a bound as well.
        doubled = FIRST_RETRY * 2 ** min(len(refused) - 1, 20)
        backoff += max(doubled, max(acted, last) - refused[0][0]) + 1
        moved = max(moved, acted)  # such as the recount that lifted the refusal
        if doubled > LONGEST_BACKOFF:
            reason = f"after {len(refused)} refusals its controller may back off for minutes"
            return waiting._replace(reason=reason, backoff=LONGEST_BACKOFF + spec.min_ready)
    deadlines = [deadline(pod, spec.min_ready, replay)[1] for pod in pods if pod.ready]
    # An availability timer may be one round late.
    return Obstacle(found, spec.kind, backoff + spec.min_ready, max([moved, *deadlines]))


def pinned(replay: Replay) -> set[str]:
    """The pods that the scenario gave a finalizer."""
    return {action.subject.uid for action in replay.records(Action) if action.verb == "pin"}


def _must_finish(replay: Replay, t: float) -> bool:
    """Whether an operator owes the work: a fault cut into it, or it has done the like before."""
    asked = any(action.verb == "rest" and action.t <= t for action in replay.records(Action))
    struck = any(fault.t <= t for fault in replay.records(Fault))
    return (asked or struck) and not replay.of_kind(ResourceQuota)


RULE = Rule(check, "The controller should take its next step.", whole=True, lasts=True)
