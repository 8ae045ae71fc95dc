from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.quotas import UNSEEN, USED, near, quota_writes
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, source, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.resourcequota import ResourceQuota, charges, largest_charge


def excuses(case: Case, owner: Life[ResourceQuota]) -> Iterator[Excuse]:
    pods = [pod for pod in case.pods(owner) if case.replay.saw_creation(pod)]
    births, sizes = {}, {}
    for name in case.fields(owner):
        charged = [p for p in pods if charges(owner.first, name, p, case.replay).at(p.born).high]
        births[name] = sorted(pod.born for pod in charged)
        sizes[name] = largest_charge(owner.first, name, charged, case.replay)
    for write in quota_writes(case, owner):
        if write.recounted:
            new = near(births[write.field], write.t, case.lag(owner)) * sizes[write.field]
            yield Excuse(write.t, write.recount, min(new, write.shortfall), field=write.field)
        if write.unseen:
            yield Excuse(write.t, write.recount, write.shortfall, field=write.field, doubt=UNSEEN)


BUG = Bug(
    title="A quota's recount leaves out a pod that was just created",
    harm="Until the next recount, the quota can admit more than its limit.",
    cause="The controller counts from its cache, and overwrites the charge for a pod that is "
    "not in it.",
    function=Function(
        "syncResourceQuota", "pkg/controller/resourcequota/resource_quota_controller.go"
    ),
    status="reported",
    url=issue(123434),
    related=(pull(20113), source("resourcequota/resource_quota_controller.go")),
    workaround="Change the quota's limits, which causes a recount. Or wait five minutes.",
    race=True,
    symptoms=wrong("ResourceQuota", low=USED, rules="stale invented"),
    excuses=excuses,
)
