from collections.abc import Iterator
from operator import attrgetter

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import holding
from podtruth.check.known.causes.wakes import next_status
from podtruth.check.known.entry import Bug, Excuse, Function, issue, source, wrong
from podtruth.history.objects import Pod, Workload
from podtruth.history.replay import Life
from podtruth.history.steps import TICK
from podtruth.model.counting import Between, exactly, hull

_COUNT_NEW_PODS = {"replicas", "currentReplicas", "updatedReplicas"}
_COUNT_NEW_PODS |= {"currentNumberScheduled", "updatedNumberScheduled"}
_COUNT_READY_PODS = {"readyReplicas", "availableReplicas", "numberReady", "numberAvailable"}
_REVISIONS = {"currentRevision": "current_revision", "updateRevision": "update_revision"}


def excuses(case: Case, owner: Life[Workload]) -> Iterator[Excuse]:
    for old in case.same_name_predecessors(owner):
        # The sync began before the old one went, and may have had many pods to see to.
        end = case.lag(old).due(old.gone)
        late = [*_taken_on(case, old, end)]
        ready = sum(pod.ready for pod in late)
        written = next_status(case, owner, owner.born)
        if written > end:
            continue
        for name, field in case.fields(owner).items():
            last = hull(case.fields(old)[name].truth.steps.during(2 * old.gone - end, old.gone))
            more = len(late) * (name in _COUNT_NEW_PODS) + ready * (name in _COUNT_READY_PODS)
            held = Between(last.low, last.high + more)
            if name in _REVISIONS:
                named = attrgetter(_REVISIONS[name])
                if named(owner.as_of(written)) != named(old.last):
                    continue
                held = exactly(field.reported.at(written) or 0)
            # A StatefulSet's controller rewrites a generation that is behind, and no other.
            until = next_status(case, owner, written) if name == "observedGeneration" else written
            yield from holding(field, held, written, max(until, written + TICK / 2))


def _taken_on(case: Case, old: Life[Workload], end: float) -> Iterator[Pod]:
    """The pods that its last sync created or adopted, once it had gone."""
    for life in case.replay.dependents(old, Pod):
        since = life.state.first(lambda pod: pod and pod.controller == old.uid)
        if old.gone <= since <= end:
            yield life.as_of(since)


BUG = Bug(
    title="A deleted workload's status is written to a new one of the same name",
    harm="A new workload briefly reports the pods of the old one, so whatever waits for it to "
    "be ready can go ahead too soon.",
    cause="A status write that meets a conflict fetches its object again, by name and not by "
    "UID, and writes the same status to that. `UpdateStatefulSetStatus` and "
    "`storeDaemonSetStatus` retry in the same way.",
    function=Function("updateReplicaSetStatus", "pkg/controller/replicaset/replica_set_utils.go"),
    status="unreported",
    related=(issue(126432), source("replicaset/replica_set_utils.go")),
    workaround="Wait a few seconds before you create a workload of the same name again.",
    race=True,
    symptoms=(
        *wrong(
            "ReplicaSet ReplicationController",
            high="observedGeneration replicas fullyLabeledReplicas readyReplicas availableReplicas",
            rules="invented",
        ),
        *wrong(
            "StatefulSet",
            high="observedGeneration replicas readyReplicas availableReplicas currentReplicas "
            "updatedReplicas",
            rules="invented",
        ),
        *wrong("StatefulSet", either="currentRevision updateRevision", rules="invented"),
        *wrong(
            "DaemonSet",
            high="observedGeneration currentNumberScheduled updatedNumberScheduled numberReady "
            "numberAvailable numberMisscheduled",
            either="desiredNumberScheduled numberUnavailable",
            rules="invented",
        ),
        *wrong("StatefulSet DaemonSet", high="observedGeneration"),
    ),
    excuses=excuses,
    circumstance="namesake-just-deleted",
)
