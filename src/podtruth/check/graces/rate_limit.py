"""The time that a controller spends waiting for its own client's rate limiter.

A sync first creates and deletes its pods, and only then writes the status. Its client lets a burst
of requests through, and paces the rest. So a large sync writes its status late, and from the view
with which it began.
"""

from collections import defaultdict
from collections.abc import Iterator

from podtruth.check.deleters import Deleters
from podtruth.history.objects import JOB_TRACKING, PersistentVolumeClaim, Workload
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER
from podtruth.model.counting import Span, at_most
from podtruth.model.custom.lookup import kind_of
from podtruth.model.kinds.job.fates import released_at
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.lag import Cause, Grace

# The defaults of kube-controller-manager's --kube-api-burst and --kube-api-qps.
CLIENT_BURST = 30
CLIENT_RATE = 20
# The workloads of a kind share one client, so a workload may get only a part of that rate. Its
# burst is taken to be spent if it has made that many requests within this time.
BURST_SECONDS = 10.0
# A change may come while one sync is under way, and then shows only at the end of the next.
SYNCS = 2


def requests(owner: Life[Workload], replay: Replay, deleters: Deleters) -> list[float]:
    """When its controller made each of the requests that come one to a pod.

    It creates, deletes and adopts pods, creates and updates their claims, and takes a Job's
    finalizer off. One that only follows pods does none of that.
    """
    kind = kind_of(owner, replay)
    if not kind.controller.makes_pods:
        return []
    pods = kind.status.pods(owner, replay)
    times = [pod.born for pod in pods]
    times += (p.deleted for p in pods if p.deleted < FOREVER and deleters.may_be_controller(p))
    for pod in pods:
        if JOB_TRACKING in pod.first.finalizers:
            times.append(released_at(pod))
        if pod.first.controller != pod.last.controller:
            changes = pod.state.map(lambda it: it and it.controller).pieces(owner.born)
            times += (t for t, _, adopter in changes if adopter and t > max(pod.born, owner.born))
    if isinstance(spec := owner.first, StatefulSet) and spec.claims:
        names = {f"{claim}-{pod.name}" for claim in spec.claims for pod in pods}
        written = replay.indexed(_writes_of_claims)
        times += (t for name in names for t in written.get((spec.namespace, name), ()))
    return sorted(t for t in times if replay.start < t < FOREVER)


def _writes_of_claims(replay: Replay) -> dict[tuple[str, str], list[float]]:
    """When each was created, and when it got other owners."""
    found: dict[tuple[str, str], list[float]] = defaultdict(list)
    for claim in replay.of_kind(PersistentVolumeClaim):
        changes = claim.state.map(lambda it: it and it.owners).times
        found[claim.first.namespace, claim.name] += (t for t in changes if t < claim.deleted)
    return found


def largest_sync(owner: Life[Workload], replay: Replay, made: list[float]) -> float:
    """In requests. No sync acts on more pods than the workload ever wanted or had at once."""
    if len(made) <= CLIENT_BURST:
        return len(made)
    kind = kind_of(owner, replay)
    had = at_most(Span(pod.born, pod.gone, "") for pod in kind.status.pods(owner, replay))
    wanted = (version.replicas for _, _, version in owner.versions())
    each = 1 + len(owner.first.claims) if isinstance(owner.first, StatefulSet) else 1
    return each * min(max(*had.values, *wanted), kind.controller.pods_a_sync)


def graces(made: list[float], largest: float) -> Iterator[Grace]:
    """Each request beyond the burst had waited for its token, just before it was made.

    Requests reach a watch in clumps, so the waits are laid end to end, backwards from the last. But
    none begins before the burst did: requests that came faster than the rate were not held up.
    """
    bound = SYNCS * largest / CLIENT_RATE
    start = end = FOREVER
    for index in reversed(range(CLIENT_BURST, len(made))):
        t, burst_began = made[index], made[index - CLIENT_BURST]
        if t - burst_began > BURST_SECONDS:
            continue
        if t < start:
            yield Grace(start, end, Cause.RATE_LIMIT, bound, ages=True)
            start = end = t
        start = min(start, max(start - 1 / CLIENT_RATE, burst_began))
    yield Grace(start, end, Cause.RATE_LIMIT, bound, ages=True)
