"""Brings a history that an earlier podtruth wrote to the present format, as it is read.

No other module knows that there are older formats.

Format 2 needs only the present number: what it says means the same in format 3.

Format 1 kept fewer fields, and a field that is missing reads as its default. Mostly that default
means "not there" and makes no claim: a history with no Services has none to judge. In a few places
it would make a false claim, such as that a Deployment was not paused. There the migration works
the value out or, if it cannot, adds an `Unrecorded`, so that the result lists what it left out.
"""

from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from podtruth.history.objects import Object, Pod, Requirement, Workload, selects
from podtruth.history.records import FORMAT, History, Record, Seen, Unrecorded, Wait
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.resourcequota import FIELD, ResourceQuota
from podtruth.model.kinds.statefulset import StatefulSet

# No pod is in this scope, so such a quota is never taken to be what refused one.
_UNKNOWN_SCOPES = (Requirement("unrecorded", "Exists"),)


class _FormerObject(msgspec.Struct):
    scoped: bool = False  # a quota had scopes; which ones was not kept


class _FormerKeys(msgspec.Struct):
    """The keys of format 1 that the present records no longer have."""

    controller: str = ""  # a wait gave up with no pod in the way, and blamed this one
    object: _FormerObject = msgspec.field(default_factory=_FormerObject)


def migrated_record(record: Record, line: bytes, written_in: int) -> Record:
    """A record with what its own line tells in other terms."""
    if written_in > 1:
        return record
    if isinstance(record, Wait) and msgspec.json.decode(line, type=_FormerKeys).controller:
        # If a pod was not Ready and yet was not in the way, the scenario was holding it back.
        return replace(record, gated=True)
    if isinstance(record, Seen) and isinstance(quota := record.object, ResourceQuota):
        if msgspec.json.decode(line, type=_FormerKeys).object.scoped and not quota.scopes:
            quota = replace(quota, scopes=_UNKNOWN_SCOPES)
        return replace(record, object=replace(quota, limits=_pod_limit(quota) | quota.limits))
    return record


def migrated(history: History) -> History:
    """A history whose records have each been through `migrated_record`."""
    header, records = history
    if header.format <= 1:
        records = list(_with_unrecorded(records))
    return History(replace(header, format=FORMAT), records)


def _pod_limit(quota: ResourceQuota) -> dict[str, int]:
    """Pods were all that format 1 counted. The API server writes 2000 as 2k."""
    limit = quota.enforced.get("pods", "").replace("k", "000")
    return {FIELD: int(limit)} if limit.isdecimal() and len(limit) < 20 else {}


def _with_unrecorded(records: list[Record]) -> Iterator[Record]:
    """Each `Unrecorded` comes just before the first version that it is true of."""
    unscaled = _pods_with_no_scale(records)
    told: set[tuple[str, str]] = set()
    for record in records:
        if isinstance(record, Seen) and isinstance(workload := record.object, Workload):
            for what, needed_for in _lacking(workload, unscaled):
                if (workload.uid, needed_for) not in told:
                    told.add((workload.uid, needed_for))
                    yield Unrecorded(record.t, workload.uid, what, needed_for)
        yield record


def _lacking(workload: Workload, unscaled: list[Pod]) -> Iterator[tuple[str, str]]:
    """What format 1 did not keep of it, and what that is needed for."""
    if isinstance(workload, ResourceQuota):
        if workload.scopes == _UNKNOWN_SCOPES:
            yield "their scopes", ""
    elif isinstance(workload, PodDisruptionBudget):
        if _may_have_given_up(workload, unscaled):
            yield "whether their controller gave up for lack of a scale", "currentHealthy"
    elif isinstance(workload, Job) and _lacks_rules(workload):
        yield "the rules of their policies", ""
    else:
        # Such as a pause, a namespace that is being deleted, or a refusal that came again.
        yield "all that may have been in their way", "progress"
        if isinstance(workload, Deployment) and workload.deadline is None:
            yield "their progressDeadlineSeconds", "Progressing"
            yield "whether they were paused", "ReplicaFailure"


def _lacks_rules(job: Job) -> bool:
    failure_rules_known = bool(job.failure_rules) or job.index_limit is not None
    return (job.failure_policy and not failure_rules_known) or (
        job.success_policy and not job.success_rules
    )


def _may_have_given_up(budget: PodDisruptionBudget, unscaled: list[Pod]) -> bool:
    """Its controller stops counting if it needs the scale of a pod's owner and finds none."""
    if budget.concluded or isinstance(budget.min_available, int):
        return False
    return any(
        pod.namespace == budget.namespace and selects(budget.selector, pod.labels)
        for pod in unscaled
    )


def _pods_with_no_scale(records: list[Record]) -> list[Pod]:
    """Those whose controller was deleted, or has no scale that we know. One stands for its like."""
    scalable: set[str] = set()
    gone: set[str] = set()
    owned: dict[tuple[str, str, str], Pod] = {}
    for record in records:
        if not isinstance(record, Seen):
            continue
        version: Object = record.object
        if isinstance(version, ReplicaSet | StatefulSet):
            scalable.add(version.uid)
            if record.gone:
                gone.add(version.uid)
        elif isinstance(version, Pod) and version.controller:
            owned[version.namespace, version.controller, str(version.labels)] = version
    lasting = scalable - gone
    return [pod for pod in owned.values() if pod.controller not in lasting]
