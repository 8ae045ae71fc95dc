"""Who owes the next step when a workload's pods are not yet as a scenario wants them."""

from podtruth.history.objects import Event, Pod, ReplicaSet
from podtruth.history.records import Action, Subject, Unwatched
from podtruth.history.replay import Replay
from podtruth.judging.health import COLLECTOR
from podtruth.scenario.stage import Obstacle
from podtruth.truth.pods import deadline

OVER_QUOTA = "exceeded quota"
EVENT_LAG = 1.0


def refusals(replay: Replay, subject: Subject | None = None) -> list[tuple[float, Event]]:
    """When admission refused pods: those of one workload, or any."""
    uids = {subject.uid} if subject else set(replay.lives)
    if subject and (owner := replay.lives.get(subject.uid)):
        uids |= {replica_set.uid for replica_set in replay.dependents(owner, ReplicaSet)}
    return [
        (t, event)
        for t, event in replay.events
        if event.reason == "FailedCreate" and event.about.uid in uids
    ]


def obstacle(
    replay: Replay, subject: Subject, pods: list[Pod], min_ready: int, gated: bool
) -> Obstacle:
    """Only a controller that nothing else is holding up is named."""
    activity = tuple((pod.uid, pod.version) for pod in pods)
    found = ", ".join(f"{pod.name} {pod.state}" for pod in pods[:6]) or "no pods"
    waiting = Obstacle(f"found {found}", activity=activity)

    for pod in pods:
        with_node = (
            pod.deleting or pod.phase == "Pending" or (pod.active and not pod.ready and not gated)
        )
        if with_node:
            warnings = [e.message for _, e in replay.events if e.about.uid == pod.uid]
            said = f": {warnings[-1]}" if warnings else ""
            return waiting._replace(reason=f"{pod.name} is still {pod.state}{said}")

    owner = replay.lives.get(subject.uid)
    if owner is None or owner.last.deleting or owner.gone < replay.end:
        return waiting._replace(controller=COLLECTOR)

    if any(record.kind == "Event" and not record.polled for record in replay.records(Unwatched)):
        return waiting._replace(reason=f"found {found}, and the account may not read Events")

    acted = max((a.t for a in replay.records(Action) if a.verb != "recount"), default=0)
    backoff = 0.0
    if refused := refusals(replay, subject):
        last, event = refused[-1]
        if OVER_QUOTA not in event.message and "already exists" not in event.message:
            return waiting._replace(reason=event.message)
        # Retries double from the first refusal, so the next is at most this far away.
        backoff = max(acted, last) - refused[0][0] + 1
        # Events queue up, so only one that comes well after the last step is about the present.
        if last > max([acted] + [life.born for life in replay.of_kind(Pod)]) + EVENT_LAG:
            return waiting._replace(reason=event.message)

    deadlines = [deadline(pod, min_ready, replay)[1] for pod in pods if pod.ready]
    return waiting._replace(
        controller=subject.kind,
        backoff=backoff + min_ready,  # an availability timer may be one round late
        due=max([0.0, *deadlines]),
    )
