from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, pull, source
from podtruth.check.resizes import resizes
from podtruth.check.rules.budget.rollout import Rollout
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    rollout, lag = Rollout(case, owner), case.lag(owner)
    for step in resizes(case, owner):
        t, life = step.t, step.life
        if all(spec.template == step.after.template for spec in step.specs):
            continue  # that is a scale-down, and no step of a rollout
        spared = sum(
            pod.ready and pod.active and not rollout.available(pod, t, surely=True)
            for member in case.replay.dependents(life, Pod)
            if (pod := member.state.at(t)) and member.deleted > lag.bare.due(t)
        )
        yield Excuse(t, case.lag(life).due(t), min(spared, step.before - step.after.replicas))


BUG = Bug(
    title="A rollout removes an available pod in place of one that is not yet available",
    harm="Fewer pods are available during a rollout than maxUnavailable allows.",
    cause="An old ReplicaSet is shrunk by the number of its unavailable pods. Its controller "
    "chooses which pods to delete without regard to minReadySeconds, so it may delete an "
    "available pod and keep one that is only Ready.",
    function=Function("cleanupUnhealthyReplicas", "pkg/controller/deployment/rolling.go"),
    status="unreported",
    related=(pull(27728), source("deployment/rolling.go")),
    workaround="Begin a rollout only once every pod is available.",
    symptoms=(Symptom("budget", "Deployment", "maxUnavailable"),),
    excuses=excuses,
    circumstance="young-pod-spared",
)
