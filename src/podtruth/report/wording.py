"""The plain text that every report shares."""

from collections import Counter
from collections.abc import Iterable

from podtruth.history.records import ClusterInfo
from podtruth.judging.result import VERDICTS, ScenarioResult
from podtruth.rules.finding import Finding
from podtruth.text import printable


def verdict_text(result: ScenarioResult) -> str:
    lines = [f.message + (f" (known: {f.known})" if f.known else "") for f in telling(result)]
    return printable("\n".join([*lines, *result.reasons]))


def totals(scenarios: Iterable[ScenarioResult]) -> str:
    counts = Counter(scenario.verdict for scenario in scenarios)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])


def describe_cluster(cluster: ClusterInfo) -> str:
    own = (
        f" (controller manager {cluster.controller_version})" if cluster.controller_version else ""
    )
    return f"Kubernetes {cluster.version}{own}, {cluster.provider}, with {cluster.nodes} nodes"


def gravest_first(result: ScenarioResult) -> list[Finding]:
    """New before known before undecided, and among those, the plainest to see."""
    findings = [*result.findings, *result.undecided]
    claimed = {(f.uid, f.field) for f in findings if f.rule == "claim"}
    return sorted(
        findings,
        key=lambda f: (
            f.doubt is not None,
            f.known is not None,
            f.rule == "claim",
            f.reported is None,
            (f.uid, f.field) not in claimed,  # the scenario is about the fields that it claims
            -f.size,
        ),
    )


def telling(result: ScenarioResult) -> list[Finding]:
    """The findings, unknown ones first, less the claims that only say a rule's numbers again."""
    said = {(f.uid, f.field, f.reported, f.truth) for f in result.findings if f.rule == "stale"}
    return [
        f
        for f in gravest_first(result)
        if not f.doubt
        and (f.rule != "claim" or not f.known or (f.uid, f.field, f.reported, f.truth) not in said)
    ]
