from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.history.replay import Life
from podtruth.model.kinds.resourcequota import OBJECTS, ResourceQuota


def excuses(case: Case, owner: Life[ResourceQuota]) -> Iterator[Excuse]:
    if OBJECTS not in case.fields(owner):
        return
    for life in case.pods(owner):
        if life.last.terminal:
            ended = life.state.first(lambda pod: pod and pod.terminal)
            yield Excuse(min(ended, life.gone), life.gone, about=life.name)


BUG = Bug(
    title="A pod that has finished still uses up a quota's count/pods",
    harm="New pods are refused although few or none are running.",
    cause="`count/pods` counts stored objects, where `pods` counts the pods that have not "
    "finished.",
    function=Function("PodUsageFunc", "pkg/quota/v1/evaluator/core/pods.go"),
    status="by-design",
    url=issue(117663),
    related=(issue(51150),),
    workaround="Limit `pods`, which leaves finished pods out. Or have finished pods deleted.",
    symptoms=(Symptom("finished-pods", "ResourceQuota", OBJECTS),),
    excuses=excuses,
)
