from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.quotas import RECOUNT_SECONDS, USED, recounts
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.objects import selects
from podtruth.history.replay import Life
from podtruth.history.steps import TICK, following
from podtruth.model.kinds.resourcequota import ResourceQuota, largest_charge


def excuses(case: Case, owner: Life[ResourceQuota]) -> Iterator[Excuse]:
    quota, counted = owner.first, recounts(case, owner)
    for life in case.pods(owner) if quota.scopes else ():
        inside = life.state.map(lambda p: selects(quota.scopes, dict(p.cost.scopes)) if p else None)
        for t, _, now in inside.pieces(life.born + TICK):
            if now is not None and inside.before(t) == (not now):
                end = min(following(counted, t), t + RECOUNT_SECONDS)
                for field in case.fields(owner):
                    amount = largest_charge(quota, field, [life], case.replay)
                    yield Excuse(t, end, amount, life.name, field, "low" if now else "high")


BUG = Bug(
    title="A pod's charge stays with the quota of the scope that it has left",
    harm="Until the next recount, one quota can refuse pods that it has room for, and the "
    "other admit too many.",
    cause="Giving a pod activeDeadlineSeconds moves it to the scope Terminating, and wakes no "
    "quota.",
    function=Function("controllerFor", "pkg/controller/resourcequota/resource_quota_monitor.go"),
    status="reported",
    url=issue(124436),
    fixed=("1.33.0",),
    workaround="Change the quota's limits, which causes a recount. Or wait five minutes.",
    symptoms=wrong("ResourceQuota", either=USED),
    excuses=excuses,
)
