from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.check.resizes import resizes
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    for step in resizes(case, owner):
        if step.rescaled and any(spec.replicas == step.after.sized_for for spec in step.specs):
            yield Excuse(step.t, step.t)


BUG = Bug(
    title="A scale-down during a rollout removes a healthy pod, and keeps a broken one",
    harm="The application loses working pods while its rollout is failing.",
    cause="A scale-down is shared out among the ReplicaSets by their sizes, whatever their "
    "pods' health.",
    function=Function("scale", "pkg/controller/deployment/sync.go"),
    status="by-design",
    url="https://kubernetes.io/docs/concepts/workloads/controllers/deployment/"
    "#proportional-scaling",
    related=(issue(119536),),
    workaround="Roll back or finish the rollout before you scale down.",
    symptoms=(Symptom("scaling", "Deployment", "available"),),
    excuses=excuses,
)
