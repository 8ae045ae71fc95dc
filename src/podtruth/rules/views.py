"""What a correct controller may write, given caches that each trail by up to the budget."""

from collections.abc import Sequence
from operator import itemgetter

from msgspec.structs import replace

from podtruth.history.objects import Node, Object, Pod
from podtruth.history.replay import TICK, Life
from podtruth.history.steps import FOREVER
from podtruth.kinds.daemonset import DaemonSet
from podtruth.kinds.job.record import Job
from podtruth.rules.case import Case, Field
from podtruth.truth.counting import Truth
from podtruth.truth.fields import Generation
from podtruth.truth.pods import min_ready


def last_justified(case: Case, field: Field, value: int, t: float) -> float:
    """The last moment whose state would have led a correct controller to write this value."""
    owner, replay = field.owner, case.replay
    kind, horizon = field.kind, t - replay.budget

    def last_true(truth: Truth | None) -> float:
        moment = truth.last_true(value, t) if truth else -FOREVER
        # Before the lists were in, objects only seem to appear one by one.
        return moment if moment > replay.start else -FOREVER

    if kind.derivable and (sums := kind.derivable(owner, replay, field.name, horizon, t)):
        if value in sums:
            return t
        # How far back the ReplicaSets must be read for the sum to come out, in steps of 0.25 s.
        for back in range(1, 241):
            start = horizon - back / 4
            sums = kind.derivable(owner, replay, field.name, max(start, owner.born), t)
            if sums and value in sums:
                return start
            if start < owner.born:
                break
        return -FOREVER

    last = last_true(field.truth)
    if last < horizon and value in _with_own_steps(case, field, t):
        return t
    # A controller caches its workload and the pods apart, so it may pair any recent version of the
    # one with any recent state of the others.
    if last < horizon and not isinstance(field.meaning, Generation):
        recent = {w.generation: w for w in owner.state.during(horizon, t) if w}
        specs = [replace(w, status={}, version=0) for w in owner.state.during(horizon, t) if w]
        steady = not isinstance(owner.first, Job) and all(spec == specs[0] for spec in specs)
        for workload in () if steady and owner.born < horizon else recent.values():
            if isinstance(workload, Job) and workload.finished:
                continue  # a controller that sees this version writes no more
            truth = kind.truth(owner.frozen_as(workload), replay).get(field.name)
            last = max(last, last_true(truth))
    if last < horizon and _from_an_old_cache(case, field, value, t):
        return t
    return last


def _from_an_old_cache(case: Case, field: Field, value: int, t: float) -> bool:
    """A controller may also pair old nodes with newer pods, or old pods with the present time."""
    owner, replay, horizon = field.owner, case.replay, t - case.replay.budget
    caches: dict[type[Object], Sequence[Life[Object]]] = {}
    if isinstance(owner.first, DaemonSet):
        caches[Node] = replay.of_kind(Node)
    if field.meaning.timed and any(min_ready(owner).during(horizon, t)):
        caches[Pod] = case.pods(owner)
    for kind, lives in caches.items():
        for moment in {m for life in lives for m in life.state.times if horizon < m <= t}:
            view = replay.with_cache_of(kind, moment, owner)
            truths = field.kind.truth(owner, view)
            if kind is Node and len(set(truths["numberMisscheduled"].steps.during(moment, t))) > 1:
                continue  # it had seen newer nodes than these, or would not have made that pod
            if truths[field.name].last_true(value, t) >= moment > replay.start:
                return True
    return False


def _with_own_steps(case: Case, field: Field, t: float) -> set[int]:
    """The counts of each view within the budget, once the controller's later steps are put in.

    A pod may end while a sync adopts or creates others, and their sum was true at no one moment.
    """
    uid = field.owner.uid
    pods, names, horizon = case.pods(field.owner), field.truth.names, t - case.replay.budget
    steps = [
        (pod.state.first(lambda p: p and p.controller == uid), pod)
        for pod in pods
        if pod.first.controller != uid
    ]
    late = [(moment, pod) for moment, pod in steps if not pod.as_of(min(moment, t)).active]
    if field.kind.counts_own_steps:
        steps += [(pod.born, pod) for pod in pods]
        steps += [(pod.deleted, pod) for pod in pods if not case.deleted_by_us(pod)]
    steps = sorted((step for step in steps if horizon < step[0] <= t), key=itemgetter(0))

    def counts_after(moment: float, pod: Life[Pod], view: float) -> bool:
        if field.name == "terminating" and moment == pod.deleted:
            # One that has ended unseen goes at once, though its controller takes it to be stopping.
            return bool((seen := pod.state.before(view)) and seen.active)
        return pod.name in names(moment)

    counts: set[int] = set()
    for view in {m for pod in pods for m in pod.state.times if horizon < m <= t} if steps else ():
        counted = set(names(view - TICK / 2))
        for moment, pod in steps:
            if moment >= view:
                (counted.add if counts_after(moment, pod, view) else counted.discard)(pod.name)
        # An orphan that ended before the sync had adopted it was still alive in the view.
        unseen = sum(
            view <= moment <= t and _could_count(field, pod.state.before(view))
            for moment, pod in late
        )
        counts.update(range(len(counted), len(counted) + unseen + 1))
    return counts - {0}  # which is also what a field that counts no pods would give


def _could_count(field: Field, pod: Pod | None) -> bool:
    name = field.name.lower()
    needs_ready = "ready" in name or "available" in name
    return bool(pod and pod.active and "terminating" not in name and (pod.ready or not needs_ready))
