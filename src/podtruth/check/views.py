"""What a correct controller may write, given that its caches may be old.

A controller never reads the API server. It reads informer caches, one for each kind, and each may
be behind by a different time. So it can write a value that was true at no single moment, with no
bug. Take a StatefulSet whose template changes just as a pod is deleted. A sync may see the new
template and still see the pod, and count that pod under the new revision.

A write is *justified* if any of these gives its value, from caches no older than `Lag.oldest_view`:

1. The truth at one moment.
2. For a controller that adds up other statuses, such as a Deployment's: any mix of their versions.
3. The pods at one moment, plus those that the sync itself has since adopted, created or deleted.
4. One version of the workload, with the pods of another moment.
5. Old nodes with newer pods, or old pods with the present time, which may have made them available.

Each is tried only if those before it fail, since each costs more than the last.
"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence, Set
from itertools import accumulate
from operator import itemgetter

from msgspec.structs import replace

from podtruth.check.case import Case, Field
from podtruth.history.objects import Object, Pod, Workload
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER, TICK
from podtruth.model.counting import Span, Truth
from podtruth.model.custom.lookup import kind_of
from podtruth.model.fields import Generation
from podtruth.model.pods import min_ready


def is_justified(case: Case, field: Field, value: int, t: float) -> bool:
    """Whether a correct controller may write this value at `t`."""
    owner, replay, controller = field.owner, case.replay, field.kind.controller
    oldest = case.lag(owner, field.name).oldest_view(t)
    if controller.derivable and (
        sums := controller.derivable(owner, replay, field.name, oldest, t)
    ):
        return value in sums
    return (
        _was_true(field.truth, value, oldest, t, replay)
        or value in _with_own_steps(case, field, oldest, t)
        or _with_an_old_spec(case, field, value, oldest, t)
        or _from_an_old_cache(case, field, value, oldest, t)
    )


def _was_true(truth: Truth, value: int, start: float, end: float, replay: Replay) -> bool:
    """Before the lists were in, objects only seem to appear one by one. That does not count."""
    moment = truth.last_true(value, end)
    return moment >= start and moment > replay.start


def _with_an_old_spec(case: Case, field: Field, value: int, oldest: float, t: float) -> bool:
    owner, kind = field.owner, field.kind
    if isinstance(field.meaning, Generation):
        return False
    versions = [version for version in owner.state.during(oldest, t) if version]
    specs = [replace(version, status={}, version=0) for version in versions]
    steady = all(spec == specs[0] for spec in specs) and not kind.controller.reads_own_status
    if steady and owner.born < oldest:
        return False
    latest = {version.generation: version for version in versions}.values()
    known = _still_known(case, owner, Workload, {version.version for version in latest})
    for version in latest:
        if not version.finished:  # or else a controller that sees it writes no more
            if version.version not in known:
                known[version.version] = kind.status.truth(owner.frozen_as(version), case.replay)
            truth = known[version.version].get(field.name)
            if truth and _was_true(truth, value, oldest, t, case.replay):
                return True
    return False


def _from_an_old_cache(case: Case, field: Field, value: int, oldest: float, t: float) -> bool:
    owner, replay, other = field.owner, case.replay, field.kind.controller.other_cache
    caches: dict[type[Object], Sequence[Life[Object]]] = {}
    if other:
        caches[other.kind] = replay.of_kind(other.kind)
    if field.meaning.timed and any(min_ready(owner).during(oldest, t)):
        caches[Pod] = case.pods(owner)
    for kind, lives in caches.items():
        changes = [(m, life) for life in lives for m in life.state.times if oldest < m <= t]
        # A cache that only lacks the nodes that have just joined gives no count that is too high.
        if (
            other
            and kind is other.kind
            and field.name != other.refuted_by
            and all(moment == life.born for moment, life in changes)
            and all(value > true.high for true in field.truth.steps.during(oldest, t))
        ):
            continue
        moments = {moment for moment, _ in changes}
        known = _still_known(case, owner, kind, moments)
        for moment in moments:
            if moment not in known:
                old = replay.with_cache_of(kind, moment, owner)
                known[moment] = field.kind.status.truth(owner, old)
            truths = known[moment]
            witness = truths[other.refuted_by] if other and kind is other.kind else None
            if witness and len(set(witness.steps.during(moment, t))) > 1:
                continue  # it had seen newer nodes than these, or would not have made that pod
            if truths[field.name].last_true(value, t) >= moment > replay.start:
                return True
    return False


def _still_known(
    case: Case, owner: Life[Workload], cache: type[Object], states: Set[float]
) -> dict[float, dict[str, Truth]]:
    """The truths that were worked out for these old states of one cache. Add the others to it.

    Each takes a pass over all pods, and the next write may rest on the same states.
    """
    known = case.replay.remembered(_truths_by_cache, owner)[cache]
    for state in known.keys() - states:
        del known[state]
    return known


def _truths_by_cache(*_: object) -> dict[type[Object], dict[float, dict[str, Truth]]]:
    return defaultdict(dict)


def _adopted(owner: Life[Workload], replay: Replay) -> list[tuple[float, Life[Pod]]]:
    """When it came to control each pod that it did not make."""
    uid, pods = owner.uid, kind_of(owner, replay).status.pods(owner, replay)
    return [
        (pod.state.first(lambda p: p and p.controller == uid), pod)
        for pod in pods
        if pod.first.controller != uid
    ]


def _with_own_steps(case: Case, field: Field, oldest: float, t: float) -> set[int]:
    """The counts of each view, once the controller's later steps are put in.

    A pod may end while a sync adopts or creates others, and their sum was true at no one moment.
    """
    adopted = case.replay.remembered(_adopted, field.owner)
    steps = [step for step in adopted if oldest < step[0] <= t]
    if not (steps or field.kind.controller.counts_own_steps):
        return set()
    pods = case.pods(field.owner)
    late = [(moment, pod) for moment, pod in steps if not pod.as_of(moment).active]
    if field.kind.controller.counts_own_steps:
        steps += [(pod.born, pod) for pod in pods]
        deleted = (pod for pod in pods if oldest < pod.deleted <= t)
        steps += [(pod.deleted, pod) for pod in deleted if case.deleters.may_be_controller(pod)]
    steps = sorted((step for step in steps if oldest < step[0] <= t), key=itemgetter(0))
    if not steps:
        return set()
    views = sorted({m for pod in pods for m in pod.state.times if oldest < m <= t})
    spans = _spans_by_name(field.truth, [*(v - TICK / 2 for v in views), *(m for m, _ in steps)])

    # Up to the last step on a pod, a view counts it as that step left it. Later ones count it as
    # they see it. So each pod counts in a few runs of views, and one pass adds those up.
    last_steps = {pod.name: (moment, pod) for moment, pod in steps}
    changes = [0] * (len(views) + 1)
    for name in spans.keys() | last_steps.keys():
        runs, own = [], spans.get(name, ())
        moment, pod = last_steps.get(name, (-FOREVER, None))
        seen_from = bisect_right(views, moment)
        if pod and field.name == "terminating" and moment == pod.deleted:
            # One that has ended unseen goes at once, though its controller takes it to be stopping.
            for a, b, version in pod.versions():
                if version.active:
                    runs.append((bisect_right(views, a), min(bisect_right(views, b), seen_from)))
        elif any(span.start <= moment < span.end for span in own):
            runs.append((0, seen_from))
        for span in own:
            first, end = (bisect_left(views, m + TICK / 2) for m in (span.start, span.end))
            runs.append((max(first, seen_from), end))
        reached = 0
        for first, end in sorted(runs):
            if (start := max(first, reached)) < end:
                changes[start] += 1
                changes[end] -= 1
                reached = end

    counts: set[int] = set()
    for view, counted in zip(views, accumulate(changes), strict=False):
        # An orphan that ended before the sync had adopted it was still alive in the view.
        unseen = sum(
            view <= moment <= t and _could_count(field, pod.state.before(view))
            for moment, pod in late
        )
        counts.update(range(counted, counted + unseen + 1))
    return counts - {0}  # which is also what a field that counts no pods would give


def _spans_by_name(truth: Truth, moments: list[float]) -> dict[str, list[Span]]:
    """When each pod counted. A truth that is no plain count is asked about just these moments."""
    spans = truth.spans
    if spans is None:
        around = TICK / 8
        spans = [Span(t - around, t + around, name) for t in moments for name in truth.names(t)]
    by_name = defaultdict(list)
    for span in spans:
        by_name[span.name].append(span)
    return by_name


def _could_count(field: Field, pod: Pod | None) -> bool:
    name = field.name.lower()
    needs_ready = "ready" in name or "available" in name
    return bool(pod and pod.active and "terminating" not in name and (pod.ready or not needs_ready))
