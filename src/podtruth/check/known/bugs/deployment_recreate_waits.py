from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.wakes import asleep_until
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet

# The timer for the progress deadline wakes it at last (requeueStuckDeployment in progress.go). This
# is the default of progressDeadlineSeconds.
PROGRESS_DEADLINE = 600.0


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    pods = case.pods(owner)
    for life in pods:
        t = life.state.first(lambda pod: not pod or pod.terminal, life.born)
        spec = owner.as_of(t)
        present = (other.state.at(t) for other in pods if t < FOREVER)
        left = [pod for pod in present if pod and pod.controller]
        if spec.strategy != "Recreate" or not left or not all(pod.terminal for pod in left):
            continue
        sets = [rs for s in case.replay.dependents(owner, ReplicaSet) if (rs := s.state.at(t))]
        # The old pod was stopped for the update, so that nothing else was asked of its ReplicaSet.
        if life.deleted <= t and not any(rs.replicas for rs in sets):
            cleared = max(case.replay.lives[pod.uid].gone for pod in left)
            end = min(cleared, asleep_until(case, owner, t), t + PROGRESS_DEADLINE)
            yield Excuse(t, end, max(spec.replicas, 1))


BUG = Bug(
    title="A failed pod stalls a Recreate rollout until its progress deadline",
    harm="The old pods have gone and no new ones come, so the application is down until the "
    "progress deadline.",
    cause="Recreate looks again when the last old pod is deleted, which a finished one never is.",
    function=Function("deletePod", "pkg/controller/deployment/deployment_controller.go"),
    status="reported",
    url=issue(128798),
    related=(pull(136639),),  # in 1.37; it wakes a Deployment when a pod goes, not when one ends
    # With this gate on, the pod's end changes its ReplicaSet's status, which wakes the Deployment.
    gates={"DeploymentReplicaSetTerminatingReplicas": False},
    workaround="Delete the failed pod.",
    symptoms=(Symptom("progress", "Deployment"),),
    excuses=excuses,
    circumstance="finished-pod-left",
)
