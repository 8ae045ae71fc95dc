from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.quotas import RECOUNT_SECONDS, USED, end_of, quota_writes, recounts
from podtruth.check.known.causes.wakes import CACHE_SKEW
from podtruth.check.known.entry import Bug, Excuse, Function, source, wrong
from podtruth.history.objects import selects
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, following
from podtruth.model.kinds.resourcequota import ResourceQuota, largest_charge


def excuses(case: Case, owner: Life[ResourceQuota]) -> Iterator[Excuse]:
    first = owner.state.first(lambda quota: bool(quota and quota.enforced), owner.born)
    if first == FOREVER or not case.replay.saw_creation(owner):
        return
    cached = first + CACHE_SKEW
    lowered = [write.t for write in quota_writes(case, owner) if write.recounted]
    until = min(
        following(sorted(lowered), first),
        following(recounts(case, owner), cached),
        first + RECOUNT_SECONDS,
    )
    for pod in case.pods(owner):
        in_scope = selects(owner.first.scopes, dict(pod.last.cost.scopes))
        if (
            in_scope
            and pod.born < first
            and owner.born - CACHE_SKEW < (ended := end_of(pod)) < cached
        ):
            for field in case.fields(owner):
                amount = largest_charge(owner.first, field, [pod], case.replay)
                yield Excuse(max(first, ended), until, amount, pod.name, field)


BUG = Bug(
    title="A new quota goes on charging for a pod that ended during its first count",
    harm="Until the next recount, up to five minutes later, the quota can refuse a pod that it "
    "has room for.",
    cause="A pod's end wakes only the quotas whose cached status has limits, and a new one has "
    "none yet. So a pod stays charged if it ends after the first count has read it, and "
    "before that is cached.",
    function=Function(
        "replenishQuota", "pkg/controller/resourcequota/resource_quota_controller.go"
    ),
    status="unreported",
    related=(source("resourcequota/resource_quota_controller.go"),),
    workaround="Change the quota's limits, which causes a recount. Or wait five minutes.",
    race=True,
    symptoms=wrong("ResourceQuota", high=USED),
    excuses=excuses,
)
