"""`identity`: a StatefulSet did not put right the label by which a Service selects one pod."""

from collections.abc import Iterator
from operator import and_

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged
from podtruth.check.rule import Rule, Sort
from podtruth.check.rules.progress.overdue import overdue
from podtruth.check.rules.statefulset.turns import reached
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.history.steps import FOREVER, combine, stretches
from podtruth.model.kinds.statefulset import StatefulSet
from podtruth.model.pods import owns

POD_NAME = "statefulset.kubernetes.io/pod-name"


def check(case: Case, owner: Life[StatefulSet]) -> Iterator[Finding | Unjudged]:
    def wrong(pod: Pod | None) -> bool:
        if not (pod and pod.active and owns(owner.first, pod)):
            return False
        return pod.labels.get(POD_NAME) != pod.name

    for life in case.pods(owner):
        # A pod that we never saw with the label may have lost it to admission, on every write.
        labelled = life.state.first(lambda pod: pod and POD_NAME in pod.labels)
        if labelled == FOREVER or life.state.first(wrong, labelled) == FOREVER:
            continue
        turn = reached(case, owner, life.name, itself=True)
        for a, b in stretches(combine(and_, life.state.map(wrong), turn)):
            step = f"put right the label {POD_NAME} of {life.name}"
            yield from overdue(
                case, owner, "identity", step, (a, b), behind_creates=True, pod=life.name
            )


RULE = Rule(check, Sort.STALL, "A StatefulSet's pod should keep its identity.", about=StatefulSet)
