from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.check.rules.misleading import short_past_the_deadline
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import Deployment


def excuses(_: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    return (Excuse(span.start, span.end) for span in short_past_the_deadline(owner))


BUG = Bug(
    title="Progressing stays true however long a complete Deployment's pods are unavailable",
    harm="An alert on Progressing misses an outage.",
    cause="The progress deadline is for rollouts. A pod that turns unready afterwards begins none.",
    function=Function("syncRolloutStatus", "pkg/controller/deployment/progress.go"),
    status="by-design",
    url="https://kubernetes.io/docs/concepts/workloads/controllers/deployment/#complete-deployment",
    related=(issue(106054),),
    workaround="Alert on availableReplicas, and not on Progressing.",
    symptoms=wrong("Deployment", high="Progressing", rules="misleading"),
    excuses=excuses,
)
