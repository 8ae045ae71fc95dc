from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import following, stretches
from podtruth.model.kinds.deployment.progressing import REASON, Deployment


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    # With no other ReplicaSet at work, its controller does not look at the deadline.
    settled = owner.state.map(
        lambda d: (
            d and d.reported(REASON) and d.reported("replicas") == d.reported("updatedReplicas")
        )
    )
    templates = owner.state.map(lambda d: d and d.template).times
    for start, end in stretches(settled):
        if start <= owner.born or owner.as_of(start).complete:
            # A Deployment that has all its pods, or is paused, has no deadline to miss.
            for a, b, spec in owner.versions(start, min(end, following(templates, start))):
                if not (spec.complete or spec.paused):
                    yield Excuse(a, b)


BUG = Bug(
    title="progressDeadlineSeconds does not apply to a Deployment that is only scaled",
    harm="`kubectl rollout status` waits without end for pods that never come.",
    cause="Once a rollout is complete, Progressing stays true until the next one. Scaling is no "
    "rollout.",
    function=Function("syncRolloutStatus", "pkg/controller/deployment/progress.go"),
    status="by-design",
    url="https://kubernetes.io/docs/concepts/workloads/controllers/deployment/#complete-deployment",
    related=(issue(106697),),
    workaround="After scaling, wait on availableReplicas, with a timeout of your own.",
    symptoms=wrong("Deployment", high="Progressing"),
    excuses=excuses,
)
