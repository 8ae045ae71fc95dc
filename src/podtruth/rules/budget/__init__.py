"""`budget`: a rollout went past its maxUnavailable or its maxSurge."""

from collections.abc import Iterator

from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.kinds.statefulset import StatefulSet
from podtruth.rules.budget import parallel, surge, unavailable
from podtruth.rules.budget.rollout import Rollout
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding, Unjudged
from podtruth.rules.rule import Rule, Sort


def check(case: Case, owner: Life[Workload]) -> Iterator[Finding | Unjudged]:
    if not case.kind(owner).controller.has_revisions:
        return
    rollout = Rollout(case, owner)
    if isinstance(owner.first, StatefulSet):
        yield from parallel.check(rollout)
    if len({spec.template for _, _, spec in owner.versions()}) > 1:
        yield from unavailable.check(rollout)
    yield from surge.check(rollout)


_PROMISE = "A rollout should stay within its `maxUnavailable` and `maxSurge`."
RULE = Rule(check, Sort.STEP, _PROMISE)
