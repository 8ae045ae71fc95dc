from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, issue, pull, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import stretches
from podtruth.model.kinds.deployment import max_unavailable
from podtruth.model.kinds.deployment.progressing import Deployment


def excuses(_: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    needs_none = owner.state.map(lambda d: d and 0 < d.replicas <= max_unavailable(d))
    return (Excuse(start, end) for start, end in stretches(needs_none))


BUG = Bug(
    title="A Deployment is Available with no pod, if maxUnavailable covers all its replicas",
    harm="`kubectl wait --for=condition=Available` succeeds while nothing serves.",
    cause="Available means `replicas` less maxUnavailable, which may come to no pod at all.",
    function=Function("calculateStatus", "pkg/controller/deployment/sync.go"),
    status="by-design",
    url="https://kubernetes.io/docs/concepts/workloads/controllers/deployment/#failed-deployment",
    related=(issue(61205), pull(113228)),
    workaround="Keep maxUnavailable below replicas, or wait on availableReplicas.",
    symptoms=wrong("Deployment", high="Available", rules="misleading"),
    excuses=excuses,
)
