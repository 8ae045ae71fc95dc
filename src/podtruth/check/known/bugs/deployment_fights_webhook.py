from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.standstill import holding
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import following
from podtruth.model.counting import exactly
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet

_COUNTED = """replicas readyReplicas availableReplicas unavailableReplicas updatedReplicas
    terminatingReplicas Available ReplicaFailure"""


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    asked = {spec.template for _, _, spec in owner.versions()}
    sets = case.replay.dependents(owner, ReplicaSet)
    births = sorted(life.born for life in sets)
    for life in sets:
        made = case.replay.saw_creation(life) and life.first.controller == owner.uid
        if not made or life.first.template in asked:
            continue
        t = life.born
        yield from (Excuse(t, t, rule=rule) for rule in ("loop", "revision"))
        # Until its next try, which is a step that it owes.
        end = min(following(births, t), case.lag(owner).step_due(t))
        for field in case.fields(owner).values():
            for a, b, said in field.reported.pieces(t, end):
                yield from holding(field, exactly(said or 0), a, b)


BUG = Bug(
    title="A Deployment makes ReplicaSets without end if a webhook changes their template",
    harm="ReplicaSets pile up and load the API server, and the rollout never ends.",
    cause="A Deployment knows its new ReplicaSet by the template. One that admission changed "
    "never matches. So it asks for the same name again, takes the refusal for a hash "
    "collision, and tries another name. Such a sync ends before it counts pods, so the "
    "status stands still.",
    function=Function("getNewReplicaSet", "pkg/controller/deployment/sync.go"),
    status="reported",
    url=issue(58032),
    related=(issue(57167),),
    workaround="Have the webhook change pods or Deployments, and never ReplicaSets.",
    symptoms=(
        Symptom("loop", "Deployment"),
        Symptom("revision", "Deployment"),
        *wrong("Deployment", low="observedGeneration", either=_COUNTED),
    ),
    excuses=excuses,
)
