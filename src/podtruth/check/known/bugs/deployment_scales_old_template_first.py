from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.check.resizes import resizes
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    for step in resizes(case, owner):
        if step.rescaled and any(spec.replicas == step.after.replicas for spec in step.specs):
            yield Excuse(step.t, step.t)


BUG = Bug(
    title="A new template with more replicas first brings more pods of the old template",
    harm="Pods of the old template are started only to be replaced.",
    cause="A sync that finds a new `replicas` only scales. The rollout begins with the next one.",
    function=Function("isScalingEvent", "pkg/controller/deployment/sync.go"),
    status="by-design",
    url=pull(106708),  # the fix that was not taken; its review points to the comment on scale()
    related=(issue(105395), issue(120157)),
    workaround="Change the template first, and replicas once the rollout is complete.",
    symptoms=(Symptom("scaling", "Deployment", "template"),),
    excuses=excuses,
)
