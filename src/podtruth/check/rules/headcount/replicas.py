"""A ReplicaSet's pods are all alike, so it is their number that counts.

Its cache may be old, but it knows of its own requests: it does nothing more until the cache shows
them (ControllerExpectations in controller_utils.go). Only a fault can take that knowledge away.
"""

from podtruth.check.case import Case
from podtruth.check.deleters import Deleter
from podtruth.check.rules.headcount import victims
from podtruth.check.rules.headcount.requests import Request, active, counts
from podtruth.history.objects import Pod, Workload
from podtruth.history.records import Fault
from podtruth.history.replay import Life, Replay
from podtruth.model.lag import Cause


def objection(case: Case, owner: Life[Workload], request: Request) -> str | None:
    specs = request.specs(owner)
    if not specs or case.replay.remembered(_changed_selector, owner):
        return None
    sizes = [spec.replicas for spec in specs]
    if request.creates:
        return _one_too_many(case, owner, request, max(sizes))
    return _wanted(case, owner, request, min(sizes)) or victims.objection(case, owner, request)


def _one_too_many(case: Case, owner: Life[Workload], request: Request, most: int) -> str | None:
    if case.replay.remembered(active, owner).at(request.t) <= most:
        return None
    remembers = _remembers(case, owner, request)
    had = 0
    for life in case.replay.dependents(owner, Pod):
        views = request.views(life)
        if remembers and life.born < request.t and life.first.controller == owner.uid:
            views = views[1:] if views[0] is None and life.born > request.since else views
        had += all(counts(owner, pod) for pod in views)
    if had < most:
        return None
    return f"{request.pod.name} was created while it had {had} of the {most} pods that it wanted"


def _wanted(case: Case, owner: Life[Workload], request: Request, least: int) -> str | None:
    if case.replay.remembered(active, owner).at(request.t) >= least:
        return None
    remembers = _remembers(case, owner, request)
    had = 0
    for life in case.replay.dependents(owner, Pod):
        own = life.deleted < request.t and case.deleters.of(life) is Deleter.CONTROLLER
        if not (own and remembers):
            had += any(pod and pod.active for pod in request.views(life))
    if had > least:
        return None
    return f"{request.pod.name} was deleted while it had {had} of the {least} pods that it wanted"


def _remembers(case: Case, owner: Life[Workload], request: Request) -> bool:
    faulted = any(fault.since <= request.t for fault in case.replay.records(Fault))
    return not faulted and Cause.RESTART not in case.lag(owner).given(request.since, request.t)


def _changed_selector(owner: Life[Workload], _: Replay) -> bool:
    """As a ReplicationController may. This rule counts pods by the first."""
    return any(spec.selector != owner.first.selector for _, _, spec in owner.versions())
