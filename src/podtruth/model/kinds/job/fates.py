"""From when each of a Job's pods, and each index, may and must count as a success or a failure."""

from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from msgspec.structs import replace

from podtruth.history.objects import JOB_TRACKING, Pod
from podtruth.history.records import Deletion
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import FOREVER
from podtruth.model.counting import Span
from podtruth.model.kinds.job.policies import action
from podtruth.model.kinds.job.record import Job
from podtruth.model.lag import Lag
from podtruth.model.pods import owns


class _Fate(NamedTuple):
    may: float = FOREVER
    must: float = FOREVER
    dropped: bool = False  # its controller may have let go of it before it saw it end
    stopped: bool = False  # or may have stopped it for the Job's failure, before it saw that


def _fates(
    owner: Life[Job], pod: Life[Pod], replay: Replay, may_have_won: float = FOREVER
) -> tuple[_Fate, _Fate]:
    """As a success, and as a failure. A Job that has met its success policy counts no more."""
    job, ended = owner.first, pod.state.first(lambda p: p and not p.active)
    version = pod.state.at(ended) if ended < FOREVER else None
    if version is None or not owns(job, version):
        return _Fate(), _Fate()
    succeeded = pod.state.first(lambda p: p and p.phase == "Succeeded")
    failed = pod.state.first(lambda p: p and p.phase == "Failed")
    was_tracked = JOB_TRACKING in pod.first.finalizers
    if was_tracked and JOB_TRACKING not in version.finalizers:
        return _Fate(), _Fate()  # the controller let go of it, for a suspension or a scale-down
    lag = replay.lag(owner)
    # Whether its controller may still have taken it to be running, when it was deleted.
    end_unseen = not version.deleting and lag.oldest_view(pod.deleted) <= ended
    uncounted = JOB_TRACKING in pod.as_of(pod.deleted).finalizers
    if end_unseen and ended < pod.deleted and uncounted:
        # A Job that fails may stop a pod before it has seen that pod end. It then counts the pod
        # as failed, but an index fails only by a pod that was seen to.
        then = owner.as_of(lag.due(pod.deleted))
        if then.reported("FailureTarget") or then.reported("Failed"):
            if succeeded < FOREVER:
                return _Fate(succeeded, stopped=True), _Fate(pod.deleted)
            if job.index_limit is not None:
                return _Fate(), _Fate(failed)
    if max(succeeded, failed) < FOREVER:
        # Its phase changed after it had ended. It counts as what its controller saw.
        if not was_tracked or released_at(pod) > max(succeeded, failed):
            return _Fate(succeeded), _Fate(failed)
        succeeded, failed = (succeeded, FOREVER) if succeeded < failed else (FOREVER, failed)
    if end_unseen and _shrank(owner, pod.deleted, lag):
        return _Fate(succeeded, dropped=succeeded < FOREVER), _Fate(failed)
    if not version.deleting:
        certain = not (job.failure_policy and failed > may_have_won)
        return _Fate(succeeded, succeeded), _Fate(failed, failed if certain else FOREVER)
    # Deleted while it ran.
    stopped = min(succeeded, failed)
    if was_tracked and job.awaits_failure:
        # It counts by how it ends, unless the Job ends first and lets go of it.
        ending = owner.state.first(lambda j: j and j.ending)
        if ending == FOREVER or lag.is_late(stopped, ending):
            if succeeded < FOREVER:
                return _Fate(succeeded, succeeded), _Fate()
            certain = not (job.failure_policy and failed > may_have_won)
            return _Fate(), _Fate(failed, failed if certain else FOREVER)
    if was_tracked and succeeded < FOREVER and released_at(pod) < succeeded:
        succeeded = FOREVER  # it had been counted by then, as a failure
    # If it exits with 0 before it is counted, whichever the controller sees first counts.
    counts_from = failed if job.awaits_failure else ended
    certain = was_tracked and succeeded == FOREVER and not job.failure_policy
    certain = certain and counts_from < may_have_won
    return _Fate(succeeded), _Fate(ended, counts_from if certain else FOREVER)


def released_at(pod: Life[Pod]) -> float:
    """When it last lost the finalizer that keeps it until it is counted. Adoption restores that."""
    return max(pod.state.last(lambda p: p and JOB_TRACKING in p.finalizers, FOREVER), pod.born)


def killed(owner: Life[Job], replay: Replay) -> set[str]:
    """The UIDs of the running pods that its own controller deleted, if an audit log tells."""
    names = replay.indexed(_deleted_by_jobs)
    return {
        pod.uid
        for pod in replay.dependents(owner, Pod)
        if pod.name in names and (last := pod.state.before(pod.deleted)) and last.active
    }


def _deleted_by_jobs(replay: Replay) -> set[str]:
    return {record.pod for record in replay.records(Deletion) if record.by == "Job"}


def _shrank(owner: Life[Job], t: float, lag: Lag) -> bool:
    """Whether a suspension or a lower parallelism had just given it reason to delete pods."""
    specs = [job for job in lag.views(owner.state, t) if job]
    return any(
        new.suspended > old.suspended or new.replicas < old.replicas for old, new in pairwise(specs)
    )


def dropped(owner: Life[Job], replay: Replay) -> list[Life[Pod]]:
    """The pods that had succeeded when a Job that shrank deleted them as if they still ran."""
    return [pod for pod in replay.dependents(owner, Pod) if _fates(owner, pod, replay)[0].dropped]


def successes(
    owner: Life[Job],
    replay: Replay,
    *,
    with_dropped: bool = False,
    with_stopped: bool = False,
    without: Container[str] = (),
) -> dict[Any, Span]:
    """By index, or else by pod. One that was dropped is owed a count, but decides nothing."""
    job, first = owner.first, dict[object, Span]()
    for pod in replay.dependents(owner, Pod):
        if pod.uid in without:
            continue
        may, must, was_dropped, was_stopped = _fates(owner, pod, replay)[0]
        if (was_dropped and with_dropped) or (was_stopped and with_stopped):
            must = may
        index = pod.first.index
        if job.indexed and (index is None or index >= (owner.last.completions or 0)):
            must = FOREVER
        span = first.get(
            key := index if job.indexed else pod.uid, Span(may, FOREVER, pod.name, must)
        )
        first[key] = Span(min(may, span.start), FOREVER, span.name, min(must, span.sure))
    return first


def _failed_pods(owner: Life[Job], replay: Replay) -> list[tuple[Life[Pod], _Fate, set[str]]]:
    """Each with what the failure policy may make of it, in order of their creation."""
    job = owner.first
    won = successes(owner, replay).values() if job.success_policy else ()
    may_have_won = min((span.start for span in won), default=FOREVER)
    found = []
    for pod in replay.dependents(owner, Pod):
        if (fate := _fates(owner, pod, replay, may_have_won)[1]).may < FOREVER:
            ends = (version for _, _, version in pod.versions() if not version.active)
            found.append((pod, fate, {action(job.failure_rules, end) for end in ends}))
    return found


def failure_times(owner: Life[Job], replay: Replay) -> list[float]:
    """Those that a policy ignores too, since they are backed off from all the same."""
    return sorted(fate.may for _, fate, _ in replay.remembered(_failed_pods, owner))


def failed_pods(owner: Life[Job], replay: Replay) -> list[tuple[Life[Pod], Span]]:
    """Whatever a policy makes of them."""
    return list(_spans(owner, replay, *_COUNTED, "Ignore"))


def _spans(
    owner: Life[Job], replay: Replay, *actions: str, without: Container[str] = ()
) -> Iterator[tuple[Life[Pod], Span]]:
    for pod, (may, must, *_), possible in replay.remembered(_failed_pods, owner):
        if pod.uid not in without and not possible.isdisjoint(actions):
            yield pod, Span(may, FOREVER, pod.name, must if possible <= {*actions} else FOREVER)


_COUNTED = ("Count", "FailJob", "FailIndex")


def counted_failures(owner: Life[Job], replay: Replay) -> list[tuple[Life[Pod], Span]]:
    """Each pod that no policy ignores, and when it failed."""
    return list(_spans(owner, replay, *_COUNTED))


def failures(owner: Life[Job], replay: Replay, without: Container[str] = ()) -> Iterator[Span]:
    """With a limit for each index, a pod that will be retried is counted when its retry begins."""
    if owner.first.index_limit is None:
        yield from (span for _, span in _spans(owner, replay, *_COUNTED, without=without))
        return
    births, lost = defaultdict(list), failed_indexes(owner, replay, without)
    for pod in replay.dependents(owner, Pod):
        births[pod.first.index].append(pod.born)
    for pod, span in _spans(owner, replay, *_COUNTED, without=without):
        later = [t for t in births[pod.first.index] if t > span.start]
        later += [lost[pod.first.index].sure] if pod.first.index in lost else []
        yield replace(span, sure=max(span.sure, min(later, default=FOREVER)))


def fatal_failures(owner: Life[Job], replay: Replay, without: Container[str]) -> Iterator[Span]:
    return (span for _, span in _spans(owner, replay, "FailJob", without=without))


def failed_indexes(
    owner: Life[Job], replay: Replay, without: Container[str] = ()
) -> dict[Any, Span]:
    if (limit := owner.first.index_limit) is None:
        return {}
    unseen = 0 if replay.saw_creation(owner) else limit  # failures whose pods may have gone
    counted: dict[int | None, list[Span]] = defaultdict(list)
    at_once: dict[int | None, list[Span]] = defaultdict(list)
    for spans, actions in ((counted, _COUNTED), (at_once, ("FailIndex",))):
        for pod, span in _spans(owner, replay, *actions, without=without):
            spans[pod.first.index].append(span)
    found = {}
    for index, every in counted.items():
        may = sorted(s.start for s in every)[limit - unseen :] + [s.start for s in at_once[index]]
        must = sorted(s.sure for s in every)[limit:] + [s.sure for s in at_once[index]]
        if may:
            found[index] = Span(min(may), FOREVER, str(index), min(must, default=FOREVER))
    return found


def policy_met(owner: Life[Job], replay: Replay, without: Container[str]) -> Iterator[Span]:
    """Any success may meet a rule that pods from before the history went toward."""
    job = owner.first
    won = successes(owner, replay, without=without) if job.success_policy else {}
    if not replay.saw_creation(owner):
        yield from (replace(span, sure=FOREVER) for span in won.values())
    for rule in job.success_rules:
        spans = [span for index, span in won.items() if index is not None and rule.counts(index)]
        if 0 < rule.needed <= len(spans):
            may = sorted(span.start for span in spans)[rule.needed - 1]
            yield Span(may, FOREVER, job.name, sorted(s.sure for s in spans)[rule.needed - 1])
