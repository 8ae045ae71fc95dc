from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, pull, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import combine, stretches
from podtruth.model.kinds.deployment.progressing import REASON, Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.pods import owns


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    def stuck(spec: Deployment | None, *sets: ReplicaSet | None) -> bool:
        if spec is None or spec.paused:
            return False
        active = [rs for rs in sets if rs and rs.replicas and owns(spec, rs)]
        if len(active) != 1 or active[0].replicas != spec.replicas:
            return False
        return active[0].sized_for not in (None, spec.replicas)

    sets = (life.state for life in case.replay.dependents(owner, ReplicaSet))
    return (Excuse(a, b) for a, b in stretches(combine(stuck, owner.state, *sets)))


BUG = Bug(
    title="A Deployment never rolls out again once its ReplicaSet has a stale desired-replicas",
    harm="A new template is never rolled out, and nothing reports a failure.",
    cause="A sync only scales while a ReplicaSet's annotation holds another size than the "
    "Deployment's. If that ReplicaSet is the only one with pods, and already has the "
    "right size, nothing is written to it. So the annotation stays, and no sync gets as "
    "far as the rollout, its conditions or its clean-up.",
    function=Function("scale", "pkg/controller/deployment/sync.go"),
    status="reported",
    url=pull(138840),
    related=(pull(138036),),
    workaround="Scale the Deployment by one, and back.",
    symptoms=(
        Symptom("progress", "Deployment"),
        Symptom("history-limit", "Deployment"),
        *wrong("Deployment", either=f"{REASON} Progressing ReplicaFailure"),
    ),
    excuses=excuses,
)
