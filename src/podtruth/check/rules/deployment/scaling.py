"""`scaling`: a Deployment's controller resized the wrong one of its ReplicaSets.

When a Deployment is scaled or paused during a rollout, the difference is shared out among the
ReplicaSets that have pods. That is documented, so an old ReplicaSet may grow then. The `field` of a
finding says what went beyond it:

- `replicas`: an old ReplicaSet grew larger than the whole Deployment is meant to be.
- `template`: it grew with no rollout under way to share with, or with no scaling to share out.
- `available`: a scale-down took a Ready pod, and kept a broken one that no rollout will mend.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged, about
from podtruth.check.resizes import WHO_SCALED, Resize, resizes
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Pod
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.kinds.replicaset import ReplicaSet
from podtruth.model.pods import owns


def check(case: Case, owner: Life[Deployment]) -> Iterator[Finding | Unjudged]:
    for step in resizes(case, owner):
        if step.after.sized_for is None:  # it was not recorded
            continue
        judge = _grew if step.after.replicas > step.before else _shrank
        if not (objection := judge(case, owner, step)):
            continue
        if step.surely_its_own:
            yield about(owner, "scaling", objection[1], field=objection[0], start=step.t)
        else:
            yield Unjudged("scaling", owner, step.t, step.t, WHO_SCALED)


def _grew(case: Case, owner: Life[Deployment], step: Resize) -> tuple[str, str] | None:
    rs, specs = step.after, step.specs
    # A spec with its template may have asked for this. Its annotation says which size it was for.
    asked = any(
        s.template == rs.template and rs.sized_for == s.replicas >= rs.replicas for s in specs
    )
    if asked or rs.template == specs[-1].template or step.t == step.life.born:
        return None
    text = f"the old ReplicaSet {rs.name} grew from {step.before} to {rs.replicas} pods"
    if rs.replicas > max(spec.replicas for spec in specs):
        return "replicas", f"{text}, where the whole Deployment wanted {specs[-1].replicas}"
    others = (
        other
        for life in case.replay.dependents(owner, ReplicaSet)
        if life is not step.life
        for other in case.lag(owner).views(life.state, step.t)
    )
    shared = step.rescaled and any(other and other.replicas for other in others)
    if shared or any(spec.paused for spec in specs):
        return None
    return "template", f"{text}, though the Deployment had another template by then"


def _shrank(case: Case, owner: Life[Deployment], step: Resize) -> tuple[str, str] | None:
    lag, t, rs = case.lag(owner), step.t, step.after
    if not step.rescaled or rs.replicas >= rs.reported("availableReplicas"):
        return None
    for life in case.replay.dependents(owner, ReplicaSet):
        new = any(not s.paused and s.template == life.last.template for s in step.specs)
        if life is step.life or new:
            continue
        sizes = life.state.during(lag.oldest_view(t), lag.due(t))
        if not all(one and owns(owner.first, one) for one in sizes):
            continue
        if len({one.replicas for one in sizes if one}) > 1:  # it gave up pods too
            continue
        for pod in case.replay.dependents(life, Pod):
            if all(one and one.active and not one.ready for one in lag.views(pod.state, t)):
                return "available", (
                    f"a scale-down took an available pod from ReplicaSet {rs.name}, and kept "
                    f"{pod.name}, which was not ready"
                )
    return None


RULE = Rule(
    check,
    Sort.STEP,
    "Scaling a Deployment should neither add old pods nor remove good ones without need.",
    Deployment,
)
