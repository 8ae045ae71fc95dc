"""The controllers that are mutated, and which findings are theirs.

A run takes minutes, so one binary holds a mutant of each of several controllers. That is sound only
if a finding can be laid at one controller's door:

- A finding belongs to the controller that serves its object. The two controllers of a Service are
  told apart by the finding, and the garbage collector's findings are about a deletion.
- A Deployment works through ReplicaSets, and a CronJob through Jobs. They never share a binary.
- A wrong value is judged against the pods, whatever other controllers do to those. But a step that
  is missing may be another's fault: a wrong quota refuses pods, a wrong PodDisruptionBudget refuses
  evictions, and a wrong collector leaves dependents. So mutants of those three share only with each
  other. There such a finding only raises a suspicion, which a run of the mutant alone settles.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from podtruth.check.finding import Finding
from podtruth.history.records import COLLECTOR as GARBAGE_COLLECTOR

from .edits import Mutant


class Controller(NamedTuple):
    prefix: str  # of its mutants' names
    structs: tuple[str, ...]  # that hold its queues
    kinds: tuple[str, ...]  # of its findings' objects
    markers: tuple[str, ...]  # of the scenarios that give it work
    works_through: str = ""
    hinders_others: bool = False


COLLECTOR = "garbagecollector"
# By their packages in pkg/controller. The first also serves ReplicationControllers.
CONTROLLERS = {
    "replicaset": Controller(
        "rs",
        ("ReplicaSetController",),
        ("ReplicaSet", "ReplicationController"),
        ("replicaset", "replicationcontroller", "deployment"),
    ),
    "deployment": Controller(
        "deploy",
        ("DeploymentController",),
        ("Deployment",),
        ("deployment",),
        works_through="replicaset",
    ),
    "statefulset": Controller(
        "sts", ("StatefulSetController",), ("StatefulSet",), ("statefulset",)
    ),
    "daemon": Controller("ds", ("DaemonSetsController",), ("DaemonSet",), ("daemonset",)),
    "job": Controller("job", ("Controller",), ("Job",), ("job", "cronjob")),
    "cronjob": Controller(
        "cron", ("ControllerV2",), ("CronJob",), ("cronjob",), works_through="job"
    ),
    "disruption": Controller(
        "pdb",
        ("DisruptionController",),
        ("PodDisruptionBudget",),
        ("poddisruptionbudget",),
        hinders_others=True,
    ),
    "resourcequota": Controller(
        "quota",
        ("Controller", "QuotaMonitor"),
        ("ResourceQuota",),
        ("resourcequota",),
        hinders_others=True,
    ),
    "endpoint": Controller("endpoints", ("Controller",), ("Service", "Endpoints"), ("service",)),
    "endpointslice": Controller(
        "slices", ("Controller",), ("Service", "EndpointSlice"), ("service",)
    ),
    COLLECTOR: Controller(
        "gc", ("GarbageCollector", "GraphBuilder"), (), ("cascading_delete",), hinders_others=True
    ),
}


def can_share(one: Mutant, other: Mutant) -> bool:
    if one.patches == other.patches:  # a written mutant that is also a mechanical one
        return True
    return not any(
        a == b
        or CONTROLLERS[a].works_through == b
        or CONTROLLERS[b].works_through == a
        or CONTROLLERS[a].hinders_others != CONTROLLERS[b].hinders_others
        for a in one.controllers
        for b in other.controllers
    )


def owners(finding: Finding) -> set[str]:
    """The controllers that a finding may be about."""
    if finding.controller == GARBAGE_COLLECTOR:
        return {COLLECTOR}
    if finding.group:
        return set()
    by_another = finding.kind in ("Service", "Pod") or finding.rule == "removed"
    kind = finding.controller if by_another else finding.kind
    return {name for name, one in CONTROLLERS.items() if (kind or finding.kind) in one.kinds}


def blame(
    finding: Finding, mutant: Mutant, batch: Sequence[Mutant]
) -> Literal["killed", "suspected", ""]:
    """What a finding says of one of the mutants in a binary."""
    about = owners(finding)
    if finding.standing.name != "new" or about.isdisjoint(mutant.controllers):
        return ""
    company = (other for other in batch if other.patches != mutant.patches)
    others = {name for other in company for name in other.controllers}
    if others & about or (others and finding.rule == "crash"):
        return "suspected"
    stands_alone = finding.reported is not None or finding.controller == GARBAGE_COLLECTOR
    if not stands_alone and any(CONTROLLERS[name].hinders_others for name in others):
        return "suspected"
    return "killed"
