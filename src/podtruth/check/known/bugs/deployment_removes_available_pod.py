"""An old ReplicaSet is shrunk for its unavailable pods, and picks its victims by Ready alone."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Symptom, pull, source
from podtruth.check.rules.budget.rollout import Rollout
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    rollout, lag = Rollout(case, owner), case.lag(owner)
    for life in case.replay.dependents(owner, ReplicaSet):
        sizes = life.state.map(lambda rs: rs.replicas if rs else 0)
        for t, _, size in sizes.pieces(life.born):
            spared = sum(
                pod.ready and pod.active and not rollout.available(pod, t, surely=True)
                for member in case.replay.dependents(life, Pod)
                if (pod := member.state.at(t)) and member.deleted > lag.bare.due(t)
            )
            yield Excuse(t, case.lag(life).due(t), min(spared, sizes.before(t) - size))


BUG = Bug(
    title="A rollout removes an available pod in place of one that is not yet available",
    status="unreported",
    related=(pull(27728), source("deployment/rolling.go")),
    workaround="Begin a rollout only once every pod is available.",
    symptoms=(Symptom("budget", "Deployment", "maxUnavailable"),),
    excuses=excuses,
    circumstance="young-pod-spared",
)
