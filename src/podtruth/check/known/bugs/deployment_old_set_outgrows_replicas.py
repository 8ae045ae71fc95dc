from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, Symptom, issue
from podtruth.check.resizes import resizes
from podtruth.history.objects import scaled
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    sets = case.replay.dependents(owner, ReplicaSet)
    for step in resizes(case, owner):
        views = (case.lag(owner).views(life.state, step.t) for life in sets)
        active = sum(any(rs and rs.replicas for rs in view) for view in views)
        room = max(s.replicas + scaled(s.max_surge, s.replicas, up=True) for s in step.specs)
        only_scales = step.rescaled or any(spec.paused for spec in step.specs)
        if only_scales and active > 1 and step.after.replicas <= room:
            yield Excuse(step.t, step.t)


BUG = Bug(
    title="A rollout that is paused or scaled gives its surge to the old ReplicaSet",
    harm="More pods of the old template are started, in the middle of replacing it.",
    cause="A sync that only scales shares out `replicas` and all of maxSurge, by size alone.",
    function=Function("scale", "pkg/controller/deployment/sync.go"),
    status="reported",
    url=issue(115735),
    workaround="Change maxSurge only while the rollout runs, and replicas only once it is over.",
    symptoms=(Symptom("scaling", "Deployment", "replicas"),),
    excuses=excuses,
)
