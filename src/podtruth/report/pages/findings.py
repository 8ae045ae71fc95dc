"""How pages order and qualify findings."""

from podtruth.check.finding import Finding
from podtruth.check.result import ScenarioResult, Verdict
from podtruth.report.wording import blame, gravest_first

MEANINGS: dict[Verdict, str] = {
    "fail": "Something was wrong, and no known bug explains it.",
    "inconclusive": "podtruth could not tell whether status was right.",
    "known": "Something was wrong, and a known Kubernetes bug explains it.",
    "pass": "Status told the truth about the pods.",
    "skipped": "The scenario does not apply here.",
}


def on_timeline(result: ScenarioResult) -> list[Finding]:
    """In the order in which a timeline's address numbers them."""
    return [*gravest_first(result), *result.pitfalls]


def remarks(finding: Finding) -> list[str]:
    polling = {True: ["polling saw it"], False: ["polling missed it"], None: []}[finding.polled]
    doubt = [f"undecided: {finding.standing.reason}"] if finding.standing.reason else []
    again = [f"and {finding.repeats} more times"] if finding.repeats else []
    blamed = [blame(finding)] if finding.standing.name == "new" else []
    return [*filter(None, blamed), f"rule {finding.rule}", *polling, *doubt, *again]
