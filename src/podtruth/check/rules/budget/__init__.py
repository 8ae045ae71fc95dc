"""`budget`: a rollout went past its maxUnavailable or its maxSurge."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.budget import parallel, surge, unavailable
from podtruth.check.rules.budget.rollout import Rollout
from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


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
