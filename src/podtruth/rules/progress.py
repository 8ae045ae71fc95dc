"""`progress`: a controller never took a step that the scenario waited for.

Whether it was responsive elsewhere is for the judge to say, from the canary. A wait on the
scheduler or a kubelet names no controller and is no finding.
"""

from collections.abc import Iterator

from podtruth.history.records import Wait
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding, about, duration


def check(case: Case) -> Iterator[Finding]:
    for wait in case.replay.records(Wait):
        life = case.replay.lives.get(wait.subject.uid) if wait.subject else None
        if wait.met or not wait.controller or life is None:
            continue
        actor = "its controller" if wait.controller == life.first.kind else "the garbage collector"
        yield about(
            life,
            "progress",
            f"{actor} took no step for {duration(wait.quiet)} while the scenario waited for "
            f"{wait.what} ({wait.reason})",
            start=wait.t - wait.quiet,
            at=min(wait.t, case.replay.end),
            seconds=wait.quiet,
            excess=wait.quiet - wait.backoff - case.replay.budget,
        )
