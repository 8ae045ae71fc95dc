"""Bugs in how a Deployment and its ReplicaSets share the work of a rollout."""

from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.known.circumstances.caps import Caps
from podtruth.rules.budget.rollout import Rollout
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding


def young_pod_spared(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """An old ReplicaSet is shrunk for its unavailable pods, and picks victims by Ready alone."""
    t, rollout = finding.start, Rollout(case, owner)
    sets = {pod.last.controller for pod in rollout.pods if pod.deleted == t}
    spared = any(
        pod.controller in sets
        and pod.ready
        and pod.active
        and not rollout.available(pod, t, surely=True)
        for life in rollout.pods
        if (pod := life.state.at(t))
    )
    return Caps(0, FOREVER) if spared else None
