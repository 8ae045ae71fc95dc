"""A sync tries to add the missing volume to an adopted pod, and ends when that is refused."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Symptom, issue
from podtruth.history.replay import Life
from podtruth.history.steps import combine, stretches
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.pods import owns


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    for life in case.pods(owner):
        lacking = combine(
            lambda spec, pod: spec and pod and owns(spec, pod) and spec.lacks_claim(pod),
            owner.state,
            life.state,
        )
        yield from (Excuse(a, b, about=life.name) for a, b in stretches(lacking))


BUG = Bug(
    title="A StatefulSet that adopts a pod without one of its claims stops updating and scaling",
    status="reported",
    url=issue(141876),
    workaround="Delete the adopted pods yourself, one at a time.",
    symptoms=(Symptom("progress", "StatefulSet"),),
    excuses=excuses,
)
