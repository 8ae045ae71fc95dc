"""Bugs in which a finished or ownerless pod misleads a controller."""

from podtruth.history.objects import Workload
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.known.circumstances.caps import Caps
from podtruth.known.circumstances.pods import pods_at
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding


def succeeded_pod_kept(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """Only a Failed pod is taken for finished, so one that Succeeded keeps its place."""
    kept = any(p.phase == "Succeeded" and not p.deleting for p in pods_at(case, owner, finding.at))
    return Caps(0, FOREVER) if kept else None


def failed_pod_held(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """A deleted pod keeps its node's place until it is gone, even once it has finished."""
    held = any(pod.terminal and pod.deleting for pod in pods_at(case, owner, finding.at))
    return Caps(0, FOREVER) if held else None


def finished_pod_left(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """Recreate looks again when the last old pod goes, which a finished one never does."""
    pods = pods_at(case, owner, finding.at)
    recreates = owner.as_of(finding.at).strategy == "Recreate"
    waiting = recreates and pods and all(pod.terminal for pod in pods)
    return Caps(0, FOREVER) if waiting else None


def ownerless_pod_selected(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """A budget that is measured against scales gives up at a pod that has no controller."""
    pods = pods_at(case, owner, finding.at)
    by_scale = not isinstance(getattr(owner.as_of(finding.at), "min_available", 0), int)
    if by_scale and any(pod.controller is None for pod in pods):
        return Caps(len(pods), FOREVER)
    return None


def status_rewritten(case: Case, owner: Life[Workload], finding: Finding) -> Caps | None:
    """The controller builds its conditions from nothing whenever a counter changes."""
    before, after = owner.state.before(finding.start), owner.state.at(finding.start)
    counted = ("currentHealthy", "expectedPods", "disruptionsAllowed", "observedGeneration")
    changed = before and after and any(before.reported(f) != after.reported(f) for f in counted)
    return Caps(0, FOREVER) if changed else None
