"""`born-with`: a StatefulSet created a pod or a claim without a part of its identity.

A pod's hostname and subdomain give it its DNS record, its volumes its storage, and a label lets a
Service select it alone. A claim has the labels of the selector, by which a user deletes it. Only on
a cluster that podtruth made is it known that admission took none of these away.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, about
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.statefulset.identity import POD_NAME
from podtruth.check.rules.statefulset.retention import claims_of
from podtruth.history.objects import Object, Pod
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def check(case: Case, owner: Life[StatefulSet]) -> Iterator[Finding]:
    if not case.replay.header.audited or owner.first.service is None:
        return
    for life, lacking in _creates(case, owner):
        if lacking:
            text = f"{life.label} was created without {lacking}"
            yield about(owner, "born-with", text, start=life.born)
            return


def _creates(case: Case, owner: Life[StatefulSet]) -> Iterator[tuple[Life[Object], str]]:
    spec, replay = owner.first, case.replay
    if replay.asked("share"):  # that program may have a webhook
        return
    made = {pod.name: pod for pod in case.pods(owner) if case.made_by(owner, pod)}
    for pod in made.values():
        yield pod, _lacking(spec, pod.first)
    named = {one.subject.name for one in replay.asked()}
    for name, claim in claims_of(owner, replay):
        # A claim comes just before its pod. Any other was there for the pod to use.
        if name in made and claim.name not in named and owner.born < claim.born < made[name].born:
            absent = [key for key in spec.match_labels if key not in claim.first.labels]
            yield claim, f"the label {absent[0]} of the selector" if absent else ""


def _lacking(spec: StatefulSet, pod: Pod) -> str:
    if pod.labels.get(POD_NAME) != pod.name:
        return f"the label {POD_NAME}"
    if spec.service and pod.dns_name != f"{pod.name}.{spec.service}":
        return f"the hostname {pod.name} and the subdomain {spec.service}"
    absent = [name for name in spec.claims if name not in (pod.claimed or ())]
    return f"a volume for the claim template {absent[0]}" if absent else ""


_PROMISE = "A StatefulSet should give each pod its name in DNS, its label and its claims."
RULE = Rule(check, Sort.STEP, _PROMISE, about=StatefulSet)
