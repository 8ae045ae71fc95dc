from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import combine, stretches
from podtruth.model.counting import Span, at_most
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.pods import owns


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    """A sync gets to the pods below that one first, so it does not excuse any that is missing."""

    def stuck(spec: StatefulSet | None, pod: Pod | None, below: int) -> bool:
        if not (spec and pod and owns(spec, pod) and spec.lacks_claim(pod)):
            return False
        return below >= (spec.ordinal(pod.name) or 0) - spec.first_ordinal

    for life in case.pods(owner):
        claims = set(owner.first.claims)
        if all(claims <= set(pod.claimed or ()) for _, _, pod in life.versions()):
            continue
        ordinal = owner.first.ordinal(life.name) or 0
        below = at_most(
            Span(other.born, other.gone, other.name)
            for other in case.pods(owner)
            if (owner.first.ordinal(other.name) or 0) < ordinal
        )
        for a, b in stretches(combine(stuck, owner.state, life.state, below)):
            yield Excuse(a, b, about=life.name)


BUG = Bug(
    title="A StatefulSet that adopts a pod without one of its claims stops updating and scaling",
    harm="The set neither updates nor scales until someone deletes the adopted pods.",
    cause="A sync tries to add the missing volume to an adopted pod, and ends when that is "
    "refused.",
    function=Function("UpdateStatefulPod", "pkg/controller/statefulset/stateful_pod_control.go"),
    status="reported",
    url=issue(141876),
    workaround="Delete the adopted pods yourself, one at a time.",
    symptoms=(Symptom("progress", "StatefulSet"),),
    excuses=excuses,
)
