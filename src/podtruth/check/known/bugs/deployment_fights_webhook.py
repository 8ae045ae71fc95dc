"""A Deployment knows its new ReplicaSet by the template. One that admission changed never matches.

So it asks for the same name again, takes the refusal for a hash collision, and tries another name.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Symptom, issue
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    asked = {spec.template for _, _, spec in owner.versions()}
    for life in case.replay.dependents(owner, ReplicaSet):
        made = case.replay.saw_creation(life) and life.first.controller == owner.uid
        if made and life.first.template not in asked:
            yield Excuse(life.born, life.born)


BUG = Bug(
    title="A Deployment makes ReplicaSets without end if a webhook changes their template",
    status="reported",
    url=issue(58032),
    related=(issue(57167),),
    workaround="Have the webhook change pods or Deployments, and never ReplicaSets.",
    symptoms=(Symptom("loop", "Deployment"), Symptom("revision", "Deployment")),
    excuses=excuses,
)
