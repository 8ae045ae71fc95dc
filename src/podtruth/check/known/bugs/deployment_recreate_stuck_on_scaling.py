from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull, source, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import combine, stretches
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.pods import owns


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    def stuck(spec: Deployment | None, *sets: ReplicaSet | None) -> bool:
        if spec is None or spec.strategy != "Recreate" or spec.paused:
            return False
        sizes = [rs.sized_for for rs in sets if rs and rs.replicas and owns(spec, rs)]
        return len(sizes) > 1 and any(size not in (None, spec.replicas) for size in sizes)

    sets = (life.state for life in case.replay.dependents(owner, ReplicaSet))
    return (Excuse(a, b) for a, b in stretches(combine(stuck, owner.state, *sets)))


BUG = Bug(
    title="A Deployment that is set to Recreate and scaled in mid-rollout never moves again",
    harm="The Deployment neither scales nor rolls out, and no progress deadline reports it.",
    cause="A sync only scales while a ReplicaSet's desired-replicas annotation holds another "
    "size than the Deployment's (`isScalingEvent`). Of several ReplicaSets with pods, it "
    "scales none unless the strategy is RollingUpdate. So the annotation stays as it is, "
    "and no sync gets as far as the rollout or its deadline.",
    function=Function("scale", "pkg/controller/deployment/sync.go"),
    status="unreported",
    related=(pull(138036), issue(102551), pull(138840), source("deployment/sync.go")),
    workaround="Set replicas back to what it was, and scale once the rollout is over.",
    symptoms=(
        Symptom("progress", "Deployment"),
        *wrong("Deployment", high="Progressing", either="ReplicaFailure"),
    ),
    excuses=excuses,
)
