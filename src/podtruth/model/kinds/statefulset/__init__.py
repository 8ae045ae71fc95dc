"""What a StatefulSet's status should say. Deleting and terminal pods count until they are gone."""

from collections import Counter
from collections.abc import Callable, Iterator

from podtruth.history.objects import ControllerRevision, Pod, selects
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, Steps, combine, stretches, without_repeats
from podtruth.model.controller import (
    ON_DELETE,
    Canary,
    ControllerModel,
    Goal,
    Hold,
    OwedStep,
    RefusalSort,
)
from podtruth.model.counting import Span, Truth, count
from podtruth.model.fields import GENERATION, Revision, counts
from podtruth.model.kind import KindModel, ResourceModel, StatusModel
from podtruth.model.kinds.statefulset.record import StatefulSet, keep, ordinal_of, running_and_ready
from podtruth.model.kinds.statefulset.revisions import revision_truths
from podtruth.model.lag import TIMER_ROUNDING
from podtruth.model.pods import (
    availability,
    available,
    deadline,
    generation,
    min_ready,
    owned,
    owns,
    surely_available,
)

__all__ = ["KIND", "StatefulSet", "keep", "ordinal_of", "running_and_ready"]

# Its pods carry its name and a hash in a label, which holds 63 characters: the name,
# a dash and up to 10 more (ControllerRevisionName in history/controller_history.go).
LONGEST_NAME = 52
# Before this release, a sync that has deleted a finished pod creates it again at once. While a
# finalizer holds that pod, the create is refused and the sync goes no further.
WAITS_FOR_FINISHED_PODS = (1, 30, 3)


def truth(owner: Life[StatefulSet], replay: Replay) -> dict[str, Truth]:
    members = [
        (a, b, pod)
        for a, b, pod in owned(owner, replay, Pod)
        if ordinal_of(owner.first, pod.name, replay) is not None
    ]
    ready = [(a, b, pod) for a, b, pod in members if running_and_ready(pod)]
    by_template = {r.first.template: r.name for r in replay.dependents(owner, ControllerRevision)}

    def on_revision(named: Callable[[StatefulSet], str], fact: str) -> Truth:
        # A status that was never written names no revision; the template's own is meant.
        names = owner.state.map(lambda s: s and (named(s) or by_template.get(s.template)))
        return count(
            (
                Span(since, until, pod.name)
                for a, b, pod in members
                if not pod.deleting
                for since, until, name in names.pieces(a, b)
                if pod.revision == name
            ),
            fact,
        )

    truths = {
        "observedGeneration": generation(owner),
        "replicas": count((Span(a, b, pod.name) for a, b, pod in members), "{} pod{s} existed"),
        "readyReplicas": count(
            (Span(a, b, pod.name) for a, b, pod in ready), "{} pod{s} {were} ready"
        ),
        "currentReplicas": on_revision(
            lambda s: s.current_revision, "{} pod{s} {were} on the current revision"
        ),
        "updatedReplicas": on_revision(lambda s: s.update_revision, "{} pod{s} {were} up to date"),
    }
    # 1.22 has the field but, with its feature gate off, fills it from readyReplicas.
    if replay.version >= (1, 22):
        truths["availableReplicas"] = availability(ready, truths["readyReplicas"], owner, replay)
    return truths | revision_truths(owner, replay, members)


def _revisions(owner: Life[StatefulSet], replay: Replay) -> list[Life[ControllerRevision]]:
    return replay.dependents(owner, ControllerRevision)


def outdated(owner: Life[StatefulSet], pod: Pod, replay: Replay, t: float) -> bool:
    """Whether a rolling update has yet to replace it."""
    spec = owner.as_of(t)
    revisions = replay.remembered(_revisions, owner)  # this is asked of every pod
    return (
        spec.strategy == "RollingUpdate"
        and spec.wants(pod.name)
        and (spec.ordinal(pod.name) or 0) - spec.first_ordinal >= spec.partition
        and any(r.name == pod.revision and r.first.template != spec.template for r in revisions)
    )


def broken(owner: Life[StatefulSet], pod: Pod, replay: Replay, t: float) -> bool:
    """It was never Ready, and its template has been given up. There is nothing to wait for."""
    never_ready = replay.lives[pod.uid].state.first(lambda p: isinstance(p, Pod) and p.ready) > t
    return pod.active and never_ready and outdated(owner, pod, replay, t)


def _owes(owner: Life[StatefulSet], pods: list[Pod], replay: Replay, t: float) -> OwedStep | None:
    spec = owner.as_of(t)
    members = {
        ordinal: pod
        for pod in pods
        if owns(spec, pod) and (ordinal := ordinal_of(spec, pod.name, replay)) is not None
    }
    wanted = range(spec.first_ordinal, spec.first_ordinal + spec.replicas)
    stopping = {n for n, pod in members.items() if pod.deleting}
    held = any(members[n].terminal and n in wanted for n in stopping)
    if held and replay.version < WAITS_FOR_FINISHED_PODS:
        return None
    # A pod that is being deleted holds up only what comes after it. In order, that is the pods
    # above it, the scale-down and the update. In parallel, it is only the update, and a surplus
    # pod holds up nothing.
    surplus = [members[n] for n in sorted(members) if n not in wanted and n not in stopping]
    well = {n for n, pod in members.items() if surely_available(pod, spec.min_ready, replay, t)}
    first = next((n for n in wanted if n not in well), None)
    # Its controller's tries to give a pod a volume are refused, and that is nobody else's doing.
    lacking = [n for n, pod in members.items() if spec.lacks_claim(pod)]
    if surplus and not spec.ordered:
        return OwedStep(f"delete {surplus[-1].name}", regardless=True)
    # In order, the pods that stay must be available. Only the last surplus one need not be.
    if len(surplus) == 1 and first is None and not stopping:
        turns = (deadline(members[n], spec.min_ready, replay)[1] for n in wanted)
        scaled = owner.spec_since(t)
        # One that turns available after that needs its timer, which may be a round late.
        due = max(
            (turn + spec.min_ready + TIMER_ROUNDING for turn in turns if turn > scaled),
            default=-FOREVER,
        )
        return OwedStep(f"delete {surplus[0].name}", due=due, regardless=True)
    for ordinal in () if first is None else [first] if spec.ordered else wanted:
        if (pod := members.get(ordinal)) is None:
            name = f"{spec.name}-{ordinal}"
            taken = any(p.name == name and p.state.at(t) for p in replay.pods_beside(owner))
            behind = any(n < ordinal for n in lacking)
            return None if taken else OwedStep(f"create {name}", creates=True, regardless=behind)
        if pod.terminal and not pod.deleting:
            return OwedStep(f"replace {pod.name}, which has finished")
    if any(spec.ordered or n in wanted for n in stopping):
        return None
    if surplus:
        in_turn = first is None and len(well) == len(members)
        step = OwedStep(f"delete {surplus[-1].name}", regardless=bool(lacking))
        return step if in_turn else None
    for ordinal in [first] if spec.ordered and first is not None else reversed(wanted):
        pod = members[ordinal]
        if broken(owner, pod, replay, t):
            return OwedStep(f"replace {pod.name}, whose old template never turned Ready")
        if ordinal not in well:
            break
        if outdated(owner, pod, replay, t):
            step = OwedStep(f"update {pod.name}", regardless=bool(lacking))
            return step if first is None else None
    return None


def _goal(owner: Life[StatefulSet], pods: list[Pod], replay: Replay, t: float) -> Goal:
    spec, hold = owner.as_of(t), None
    revisions = replay.dependents(owner, ControllerRevision)
    latest = {life.name for life in revisions if life.first.template == spec.template}
    # An upgrade may make a second revision of one template, and then rolls the pods to it.
    latest = latest & {spec.update_revision} or latest
    own = [p for p in pods if owns(spec, p) and ordinal_of(spec, p.name, replay) is not None]
    old = [pod for pod in own if spec.wants(pod.name) and pod.revision not in latest]
    places = [(spec.ordinal(pod.name) or 0) - spec.first_ordinal for pod in old]
    if old and spec.strategy == "OnDelete":
        hold = ON_DELETE
    elif old and max(places) < spec.partition:
        hold = Hold(
            "partition",
            f"its partition, {spec.partition}, keeps {len(old)} of its pods on an old template",
            "Lower spec.updateStrategy.rollingUpdate.partition to 0 to update them.",
        )
    updated = [pod for pod in own if spec.wants(pod.name) and pod.revision in latest]
    return Goal(spec.replicas, own, updated, hold)


def _creating(owner: Life[StatefulSet], replay: Replay) -> Steps[bool]:
    """While it lacks a pod whose turn it is. A pod that has finished keeps its name."""
    ranges = owner.state.map(
        lambda s: (
            range(s.first_ordinal, s.first_ordinal + s.replicas)
            if s and not s.deleting
            else range(0)
        )
    )
    seconds = min_ready(owner)
    # At each moment: the ordinals that gain or lose a pod, and those that gain or lose a healthy
    # one.
    changes: dict[float, list[tuple[bool, int | None, int]]] = {t: [] for t in ranges.times}
    for a, b, pod in owned(owner, replay, Pod):
        spans = [(False, a, b)]
        if owner.first.ordered and running_and_ready(pod) and not pod.deleting:
            spans += [(True, s.start, s.end) for s in available(pod, a, b, seconds, replay)]
        for is_healthy, start, end in spans:
            if start < end:
                for t, by in ((start, 1), (end, -1)):
                    changes.setdefault(t, []).append(
                        (is_healthy, owner.first.ordinal(pod.name), by)
                    )
    present, healthy = Counter[int | None](), Counter[int | None]()
    times, values = sorted(changes.keys() - {FOREVER}), []
    for t in times:
        for is_healthy, ordinal, by in changes[t]:
            (healthy if is_healthy else present)[ordinal] += by
        # An ordered set acts only on its first pod that is not healthy.
        waited_for = healthy if owner.first.ordered else present
        first = next((n for n in ranges.at(t) if not waited_for[n]), None)
        values.append(first is not None and not present[first])
    return without_repeats(times, values)


def _cannot_create(
    owner: Life[StatefulSet], replay: Replay
) -> Iterator[tuple[float, float, RefusalSort]]:
    yield from ((a, b, "name taken") for a, b in names_taken(owner, replay))
    if len(owner.name) > LONGEST_NAME and not replay.dependents(owner, Pod):
        yield owner.born, owner.gone, "name too long"


def names_taken(owner: Life[StatefulSet], replay: Replay) -> Iterator[tuple[float, float]]:
    """While it wants the name of a pod that it cannot adopt. No Event tells of that."""

    def in_the_way(spec: StatefulSet | None, pod: Pod | None) -> bool:
        if not (spec and pod and spec.wants(pod.name)):
            return False
        adoptable = not (pod.controller or pod.deleting) and selects(spec.selector, pod.labels)
        return not (adoptable or owns(spec, pod))

    for life in replay.pods_beside(owner):
        if owner.first.ordinal(life.name) is not None:
            yield from stretches(combine(in_the_way, owner.state, life.state))


KIND = KindModel(
    ResourceModel(group="apps", record=StatefulSet, keep=keep),
    StatusModel(
        fields=GENERATION
        | counts(
            "replicas readyReplicas currentReplicas updatedReplicas", timed="availableReplicas"
        )
        | dict.fromkeys(("updateRevision", "currentRevision"), Revision()),
        about="Owned pods with its name, until they are gone.",
        truth=truth,
        reads=("Pod", "ControllerRevision"),
    ),
    ControllerModel(
        makes_pods=True,
        has_revisions=True,
        creating=_creating,
        cannot_create=_cannot_create,
        pods_a_sync=FOREVER,
        owes=_owes,
        goal=_goal,
        counts_own_steps=True,
        # It has no minReadySeconds before 1.22.
        canary=Canary(lambda n: {"updateStrategy": {"rollingUpdate": {"partition": n}}}),
    ),
)
