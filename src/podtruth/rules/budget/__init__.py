"""`budget`: a rollout went past its maxUnavailable or its maxSurge."""

from collections.abc import Iterator

from podtruth.rules.budget import parallel, surge, unavailable
from podtruth.rules.budget.rollout import Rollout
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding, Rule


def check(case: Case) -> Iterator[Finding]:
    for owner in case.workloads:
        if owner.first.kind in ("Deployment", "StatefulSet", "DaemonSet"):
            rollout = Rollout(case, owner)
            if owner.first.kind == "StatefulSet":
                yield from parallel.check(rollout)
            if len({spec.template for spec in rollout.specs(owner.born, owner.gone)}) > 1:
                yield from unavailable.check(rollout)
            yield from surge.check(rollout)


_PROMISE = "A rollout should stay within its `maxUnavailable` and `maxSurge`."
RULE = Rule(check, _PROMISE, exact=True, looks_back=True)
