from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.wakes import next_status
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.statefulset import StatefulSet


def excuses(case: Case, owner: Life[StatefulSet]) -> Iterator[Excuse]:
    for pod in case.pods(owner):
        yield Excuse(pod.born, next_status(case, owner, pod.born))


BUG = Bug(
    title="A StatefulSet omits the pods that it just created",
    harm="For a moment the counts agree with each other, so a tool that compares them can take "
    "a rollout for finished.",
    cause="A sync computes its status from the pods that it began with, and leaves out those it "
    "made.",
    function=Function("updateStatefulSet", "pkg/controller/statefulset/stateful_set_control.go"),
    status="reported",
    url=issue(120732),
    introduced=("1.28.0", "1.27.4", "1.26.7", "1.25.12"),
    workaround="Compare the counts with spec.replicas, and not with each other.",
    symptoms=wrong("StatefulSet", low="replicas", rules="own-creates"),
    excuses=excuses,
    circumstance="just-created",
)
