"""The one bug that a bundle is about, since a report should describe one."""

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.known.search import same_report
from podtruth.check.result import ScenarioResult
from podtruth.report.wording import telling


def lead_findings(case: Case, result: ScenarioResult) -> list[Finding]:
    """Those of the triaged issue's own bug, or those that no bug explains, or else those of the
    bug that the scenario was written for."""
    findings, header = telling(result), case.replay.header
    aims = header.reproduces
    lead = min(
        findings,
        key=lambda f: (
            not same_report(header.issue, f.standing.link),
            bool(f.standing.link),
            aims.index(f.bug) if f.bug in aims else len(aims),
        ),
    )
    return [f for f in findings if (f.bug, f.standing.link) == (lead.bug, lead.standing.link)]
