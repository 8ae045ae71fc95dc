from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.refusals import failing
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue, pull
from podtruth.history.replay import Life
from podtruth.history.steps import combine, stretches
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    for refusal in () if owner.first.ordered else case.replay.remembered(failing, owner):
        for life in case.pods(owner):
            surplus = combine(
                lambda spec, pod: spec and pod and not pod.deleting and not spec.wants(pod.name),
                owner.state,
                life.state,
            )
            for a, b in stretches(surplus):
                yield Excuse(max(a, refusal.start), min(b, refusal.end), about=life.name)


BUG = Bug(
    title="A refused pod keeps a Parallel StatefulSet from scaling down",
    harm="The surplus pods go on running, and keep the quota full.",
    cause="A Parallel set stops at a create that is refused, before it gets to its surplus pods.",
    function=Function("updateStatefulSet", "pkg/controller/statefulset/stateful_set_control.go"),
    status="reported",
    url=issue(140858),
    related=(pull(141057),),
    fixed=("1.38.0",),
    workaround="Delete the surplus pods yourself.",
    symptoms=(Symptom("progress", "StatefulSet"),),
    excuses=excuses,
    circumstance="surplus-behind-a-refusal",
)
