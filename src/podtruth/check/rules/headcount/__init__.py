"""`headcount`: a controller made a pod that it did not want, or deleted one that it did."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.deleters import WHO_DELETED
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.headcount import places, replicas, victims
from podtruth.check.rules.headcount.requests import deleted_by_its_controller, requests
from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.model.kinds.daemonset import DaemonSet
from podtruth.model.kinds.job.record import Job
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.kinds.statefulset import StatefulSet

_WHO_CREATED = Reason(
    Code.NOT_JUDGED,
    "a watch does not say who created a pod that its workload did not want, and another program "
    "may have",
)


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding | Unjudged]:
    objection = replicas.objection if isinstance(owner.first, ReplicaSet) else places.objection
    if isinstance(owner.first, Job):  # its creates are for the rule `parallelism`
        objection = victims.of_a_job
    told = set()
    for request in requests(case, owner):
        sync, t = (request.since, request.creates), request.t
        if sync in told or not (text := objection(case, owner, request)):
            continue
        told.add(sync)  # the rest of its requests are the same mistake
        if request.creates and case.replay.header.passive:
            yield Unjudged("headcount", owner, t, t, _WHO_CREATED)
        elif not (request.creates or deleted_by_its_controller(case, request.pod)):
            yield Unjudged("headcount", owner, t, t, WHO_DELETED)
        else:
            yield about(owner, "headcount", text, pod=request.pod.name, start=t)


RULE = Rule(
    check,
    Sort.STEP,
    "A controller should make only the pods that it lacks, and delete only those it can spare.",
    about=(ReplicaSet, StatefulSet, DaemonSet, Job),
)
