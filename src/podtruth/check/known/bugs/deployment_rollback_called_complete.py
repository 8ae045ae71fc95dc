from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.sticky import still_called_complete
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, source, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import REASON, Deployment
from podtruth.model.kinds.replicaset import ReplicaSet


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    sets = case.replay.dependents(owner, ReplicaSet)
    for start, end, spec in still_called_complete(case, owner):
        reused = any(
            (old := life.state.at(start)) and old.template == spec.template for life in sets
        )
        if spec.strategy != "Recreate" and reused:
            yield Excuse(start, end)


BUG = Bug(
    title="A rollback that gets no pod says that it is complete, and never times out",
    harm="A rollback that is stuck never gets ProgressDeadlineExceeded, so whatever waits for "
    "that to act waits without end.",
    cause="A rollback makes no new ReplicaSet, so Progressing keeps the last rollout's reason, "
    "NewReplicaSetAvailable, until a pod is made. With that reason, no deadline is "
    "checked.",
    function=Function("syncRolloutStatus", "pkg/controller/deployment/progress.go"),
    status="unreported",
    related=(issue(106697), issue(115538), pull(52127), source("deployment/progress.go")),
    workaround="Compare updatedReplicas and availableReplicas with spec.replicas.",
    symptoms=wrong("Deployment", high=f"{REASON} Progressing"),
    excuses=excuses,
)
