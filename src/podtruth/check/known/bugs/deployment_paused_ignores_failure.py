from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, Function, source, wrong
from podtruth.history.replay import Life
from podtruth.history.steps import stretches
from podtruth.model.kinds.deployment.progressing import Deployment
from podtruth.model.pods import reported


def excuses(case: Case, owner: Life[Deployment]) -> Iterator[Excuse]:
    said = reported(owner, "ReplicaFailure", gone=0)
    for start, end in stretches(owner.state.map(lambda d: d and (d.paused or d.deleting))):
        # A sync that was under way may still write it.
        held = said.at(min(case.lag(owner).due(start), end))
        yield Excuse(start, end, direction="high" if held else "low")


BUG = Bug(
    title="A Deployment that is paused or being deleted neither sets nor clears ReplicaFailure",
    harm="A paused Deployment hides that its pods are refused, or goes on reporting a failure "
    "that is over.",
    cause="Only this function copies ReplicaFailure from the ReplicaSets. A Deployment that is "
    "paused or being deleted goes through `syncDeploymentStatus` instead, which leaves "
    "the condition as it was.",
    function=Function("syncRolloutStatus", "pkg/controller/deployment/progress.go"),
    status="unreported",
    related=(source("deployment/sync.go"), source("deployment/progress.go")),
    workaround="Read the condition from its ReplicaSets.",
    symptoms=wrong("Deployment", either="ReplicaFailure"),
    excuses=excuses,
)
