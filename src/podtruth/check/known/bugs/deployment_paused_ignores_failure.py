"""Only a sync that rolls out copies ReplicaFailure. Any other leaves it as it was."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.known.entry import Bug, Excuse, source, wrong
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
    status="unreported",
    related=(source("deployment/sync.go"), source("deployment/progress.go")),
    workaround="Read the condition from its ReplicaSets.",
    symptoms=wrong("Deployment", either="ReplicaFailure"),
    excuses=excuses,
)
