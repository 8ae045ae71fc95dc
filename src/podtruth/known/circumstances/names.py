"""Bugs in which one name stands for two objects."""

from podtruth.history.objects import ResourceQuota, StatefulSet, Workload
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.known.circumstances.caps import Caps
from podtruth.known.circumstances.pods import lacks_a_name
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding
from podtruth.truth.quota import RECOUNT_SECONDS

_COUNT_NEW_PODS = ("replicas", "currentReplicas", "updatedReplicas")


def namesake_just_deleted(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """A status write that meets a conflict fetches its object again, by name and not by UID."""
    replay, new = case.replay, owner.first
    for old in replay.of_kind(type(new)):
        name = (old.first.kind, old.first.namespace, old.name)
        if name != (new.kind, new.namespace, new.name) or old is owner:
            continue
        # The sync began before the old one went, and may have had many pods to see to.
        lag = case.budget(old, old.gone, finding.start)
        truth = case.fields(old)[finding.field or ""].truth
        # It may also count the pods that it went on to create.
        made = sum(
            pod.first.controller == old.uid and old.gone <= pod.born <= finding.start
            for pod in replay.pods_beside(old)
            if finding.field in _COUNT_NEW_PODS
        )
        was_its = any(
            truth.last_true((finding.reported or 0) - n, old.gone) >= finding.start - lag
            for n in range(made + 1)
        )
        if old.gone <= owner.born and finding.start <= old.gone + lag and was_its:
            return Caps(finding.size, FOREVER if finding.field == "observedGeneration" else lag)
    return None


def name_taken(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """Admission charges first, and a StatefulSet keeps trying a name that a stray pod has."""
    taken = any(
        lacks_a_name(case, life, finding.start - case.replay.budget, finding.at)
        for life in case.replay.of_kind(StatefulSet)
        if life.first.namespace == owner.first.namespace
    )
    within = (finding.reported or 0) <= _highest_limit(owner, finding.end)
    return Caps(finding.size, RECOUNT_SECONDS) if taken and within else None


def _highest_limit(quota: Life[Workload], until: float) -> float:
    """Admission charges no further than this. A limit with a suffix, as in 1k, is out of reach."""
    versions = (v for _, _, v in quota.versions(end=until) if isinstance(v, ResourceQuota))
    limits = (version.enforced.get("pods", "0") for version in versions)
    return max((float(text) if text.isdecimal() else FOREVER for text in limits), default=0)
