from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.causes.sticky import still_called_complete
from podtruth.check.known.entry import Bug, Excuse, Function, issue, wrong
from podtruth.history.replay import Life
from podtruth.model.kinds.deployment.progressing import REASON, Deployment


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    for start, end, spec in still_called_complete(case, owner):
        if spec.strategy == "Recreate":
            yield Excuse(start, end)


BUG = Bug(
    title="During a Recreate rollout a Deployment still says that it is complete",
    harm="A tool that reads Progressing takes the rollout for finished while no pod serves.",
    cause="Recreate makes its new ReplicaSet only once the old pods are gone. The reason waits "
    "for it.",
    function=Function("rolloutRecreate", "pkg/controller/deployment/recreate.go"),
    status="reported",
    url=issue(115538),
    workaround="Compare updatedReplicas and availableReplicas with spec.replicas.",
    symptoms=wrong("Deployment", high=f"{REASON} Progressing"),
    excuses=excuses,
)
