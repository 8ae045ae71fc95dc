"""`cascade`: the garbage collector broke the promise of a deletion's propagation policy.

The policy is read from the owner's finalizers. The order in which dependents go is not promised.
"""

from collections.abc import Iterator
from itertools import pairwise

from podtruth.check.case import Case
from podtruth.check.deleters import WHO_DELETED, Deleter
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.overdue import overdue
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Custom, Object, Owner, Workload
from podtruth.history.records import Action
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, TICK, stretches
from podtruth.model.counting import Span, at_most
from podtruth.model.kinds import WITH_PODS
from podtruth.text import duration

# The collector asks the server for new kinds every 30 s (startGarbageCollectorController), and a
# CRD's timestamp has whole seconds.
DISCOVERY_SECONDS = 31.0
_UNSEEN_DEPENDENT = Reason(
    Code.NOT_JUDGED,
    "a foreground deletion did not end, and may wait for an object of a kind that is not recorded",
)


def collected_from(life: Life[Object], replay: Replay) -> float:
    """The moment from which the collector follows an object's kind."""
    if not (records := replay.served.get(life.first.kind)):
        return -FOREVER
    made = replay.local(records[-1].created)[1] if records[-1].created else FOREVER
    return min(made, replay.local(life.first.created)[1]) + DISCOVERY_SECONDS


def check(case: Case, owner: Life[Object]) -> Iterator[Finding | Unjudged]:
    replay = case.replay
    if owner.deleted < owner.gone and isinstance(owner.first, Workload):
        yield from _unfinished(case, owner, "orphan")
        yield from _unfinished(case, owner, "foregroundDeletion")
    dependents = replay.dependents(owner, Object) if replay.start < owner.deleted < FOREVER else []
    if not dependents:
        return
    finalizers = {f for _, _, version in owner.versions(owner.deleted) for f in version.finalizers}
    finalizers |= _asked_for(case, owner)
    oldest_view = case.lags.of_collector(owner).oldest_view(owner.deleted)
    begun = min((d.deleted for d in dependents if d.deleted > owner.deleted), default=FOREVER)
    for dependent in dependents:
        if "orphan" in finalizers and lost_in_a_race(case, owner, dependent):
            text = f"it was deleted with the orphan policy, yet {dependent.label} was deleted"
            yield about(owner, "cascade", text, field="orphan", start=dependent.deleted)
            continue
        reference = _reference(dependent.state.before(owner.deleted), owner)
        if reference is None:
            continue
        # The collector cannot honour a reference that it has not seen yet.
        since = max(_referred_since(dependent, owner), collected_from(dependent, replay))
        if "orphan" in finalizers:
            if since < oldest_view:
                yield from _orphan(case, owner, dependent)
            continue
        if "foregroundDeletion" in finalizers and since < oldest_view:
            if begun < FOREVER:
                yield from _spared(case, owner, dependent, begun)
            if reference.blocks_deletion:
                yield from _foreground(case, owner, dependent)
                yield from _foreground_below(case, owner, dependent, oldest_view)
        yield from _background(case, owner, dependent)


def _asked_for(case: Case, owner: Life[Object]) -> set[str]:
    """A dependent that has the finalizer `orphan` is to be collected with that policy."""
    before = owner.state.before(owner.deleted)
    above = case.replay.lives.get(before.controller or "") if before else None
    if not above or case.deleters.of(owner) is not Deleter.CONTROLLER:
        return set()
    # A controller or an operator may delete it with a policy of its own.
    if above.deleted > owner.deleted or isinstance(above.first, Custom):
        return set()
    views = case.lags.of_collector(owner).views(owner.state, owner.deleted - TICK / 2)
    return {"orphan"} if all(one and "orphan" in one.finalizers for one in views) else set()


def _unfinished(case: Case, owner: Life[Object], finalizer: str) -> Iterator[Finding | Unjudged]:
    """The collector's finalizer stayed on the owner, and the collector took no step.

    Its steps are to delete or release each dependent, and then to take the finalizer off. All that
    it may wait for is a dependent that blocks a foreground deletion, and is being deleted.
    """
    replay = case.replay
    held = owner.state.map(lambda v: v and v.deleting and finalizer in v.finalizers)
    if not any(held.values):
        return
    dependents = replay.dependents(owner, Object)
    steps, owed, awaited = set[float](), [], []
    for life in dependents:
        references = life.state.map(lambda version: _reference(version, owner))
        steps.update(references.times, [life.deleted])
        for a, b, reference in references.pieces():
            if reference:
                owed.append(Span(a, min(b, life.deleted), life.name))
            if reference and reference.blocks_deletion and finalizer != "orphan":
                awaited.append(Span(max(a, life.deleted), b, life.name))
    free = held.masked(at_most(awaited).map(lambda n: not n), False)
    known_from = max(collected_from(life, replay) for life in (owner, *dependents))
    text = f"the garbage collector took no step while it had the finalizer {finalizer}"
    quiet = (
        (max(since, known_from), until, text)
        for a, b in stretches(free)
        for since, until in pairwise([a, *sorted(t for t in steps if a < t < b), b])
    )
    lag, left = case.lags.of_collector(owner), at_most(owed)
    # Anybody else may have given it a dependent, of any kind, with a finalizer of its own.
    shared = replay.header.passive or any(a.verb == "share" for a in replay.records(Action))
    may_wait = finalizer != "orphan" and (shared or isinstance(owner.first, Custom))
    for finding in overdue(case, owner, "cascade", "finalizer", quiet, step=True, lag=lag):
        if may_wait and not left.at(finding.start):
            yield Unjudged("cascade", owner, finding.start, finding.end, _UNSEEN_DEPENDENT)
        else:
            yield finding


def lost_in_a_race(case: Case, owner: Life[Object], dependent: Life[Object]) -> bool:
    """It came to name its owner only about when that was deleted, and was collected for it."""
    named = dependent.state.first(lambda version: _reference(version, owner))
    return (
        owner.first.kind in WITH_PODS
        and named >= case.lags.of_collector(owner).oldest_view(owner.deleted)
        and max(owner.gone, named) < dependent.deleted < FOREVER
        and bool(_reference(dependent.state.before(dependent.deleted), owner))
    )


def _reference(dependent: Object | None, owner: Life[Object]) -> Owner | None:
    return (
        next((ref for ref in dependent.owners if ref.uid == owner.uid), None) if dependent else None
    )


def _referred_since(dependent: Life[Object], owner: Life[Object]) -> float:
    return dependent.state.last(lambda v: not _reference(v, owner), owner.deleted - TICK / 2)


def _foreground(case: Case, owner: Life[Object], dependent: Life[Object]) -> Iterator[Finding]:
    reference = _reference(dependent.state.at(owner.gone), owner)
    if owner.gone < FOREVER and reference and reference.blocks_deletion:
        yield about(
            owner,
            "cascade",
            f"it was deleted in the foreground, yet was gone before {dependent.label} was",
            field="foreground",
            start=owner.gone,
            seconds=max(0, min(dependent.gone, case.replay.end) - owner.gone),
            ending="recovered" if dependent.gone < FOREVER else "open",
        )


def _spared(
    case: Case, owner: Life[Object], dependent: Life[Object], begun: float
) -> Iterator[Finding]:
    """A foreground deletion deletes every dependent at once, also one that it does not wait for.

    `_unfinished` tells of a collector that takes no step at all, so this needs it to have `begun`.
    """
    released = dependent.state.first(lambda v: not _reference(v, owner), owner.deleted)
    text = f"it was being deleted in the foreground, while {dependent.label} was not"
    spell = begun, min(released, dependent.deleted, owner.gone), text
    lag = case.lags.of_collector(owner)
    yield from overdue(case, owner, "cascade", "dependents", [spell], step=True, lag=lag)


def _foreground_below(
    case: Case, owner: Life[Object], dependent: Life[Object], oldest_view: float
) -> Iterator[Finding]:
    """The collector passes the policy on, so a Deployment outlasts its ReplicaSets' pods too."""
    collected = owner.deleted < dependent.deleted <= dependent.gone <= owner.gone < FOREVER
    if not collected or case.deleters.of(dependent) is not Deleter.CONTROLLER:
        return
    for below in case.replay.dependents(dependent, Object):
        reference = _reference(below.state.at(owner.gone), dependent)
        since = max(_referred_since(below, dependent), collected_from(below, case.replay))
        if reference and reference.blocks_deletion and since < oldest_view:
            text = f"it was deleted in the foreground, yet was gone before {below.label} was"
            yield about(owner, "cascade", text, field="foreground", start=owner.gone)


def _background(case: Case, owner: Life[Object], dependent: Life[Object]) -> Iterator[Finding]:
    replay = case.replay
    if owner.gone == FOREVER or dependent.deleted <= owner.gone:
        return
    # A dependent with another owner is not deleted; it only loses the reference.
    end = dependent.state.first(lambda v: not _reference(v, owner), owner.gone)
    end = min(end, dependent.deleted, replay.end)
    due = max(owner.gone, collected_from(owner, replay), collected_from(dependent, replay))
    excess = case.lags.of_collector(owner).excess(due, end)
    if excess > 0:
        yield about(
            owner,
            "cascade",
            f"{dependent.label} had no deletionTimestamp {duration(end - owner.gone)} after "
            "its owner was gone",
            field="background",
            start=owner.gone,
            seconds=end - owner.gone,
            ending="recovered" if end < replay.end else "open",
            excess=excess,
        )


def _orphan(
    case: Case, owner: Life[Object], dependent: Life[Object]
) -> Iterator[Finding | Unjudged]:
    replay = case.replay
    if owner.gone < FOREVER and _reference(dependent.state.at(owner.gone), owner):
        text, t = f"{dependent.label} kept its reference", owner.gone
    elif _went_with_its_owner(case, owner, dependent):
        text, t = f"{dependent.label} was deleted", dependent.deleted
        if case.deleters.of(dependent) is Deleter.UNKNOWN:
            yield Unjudged("cascade", owner, t, t, WHO_DELETED)
            return
    else:
        return
    text = f"it was deleted with the orphan policy, yet {text}"
    yield about(owner, "cascade", text, field="orphan", start=t, seconds=replay.end - t)


def _went_with_its_owner(case: Case, owner: Life[Object], dependent: Life[Object]) -> bool:
    """Whether nothing that is known, but the owner's deletion, explains that of the dependent."""
    before, lag = dependent.state.before(dependent.deleted), case.lag(owner)
    if not owner.deleted < dependent.deleted < lag.bare.due(owner.gone):
        return False
    deleter = case.deleters.of(dependent)
    if deleter in (Deleter.EVICTION, Deleter.OUTSIDER) or before is None:
        return False
    if before.controller not in (None, owner.uid):  # adopted, and deleted by its new owner
        return False
    if deleter is Deleter.COLLECTOR:
        return True
    # The owner's own controller may still have been acting on a recent change of spec or of a pod.
    specs = lag.views(owner.state, owner.deleted)
    if len({getattr(spec, "generation", 0) for spec in specs if spec and not spec.deleting}) > 1:
        return False
    states = (pod.state.map(lambda p: p and p.state) for pod in case.pods(owner))
    return all(len(lag.views(state, owner.deleted)) == 1 for state in states)


RULE = Rule(check, Sort.STEP, "A deletion should keep to its propagation policy.", about=Object)
