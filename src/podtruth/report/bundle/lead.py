"""The one bug that a bundle is about, since a report should describe one."""

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.result import ScenarioResult
from podtruth.report.wording import telling


def lead_findings(case: Case, result: ScenarioResult) -> list[Finding]:
    """Those that no bug explains, or else those of the bug that the scenario was written for."""
    findings, aims = telling(result), case.replay.header.reproduces
    lead = min(
        findings,
        key=lambda f: (bool(f.standing.link), aims.index(f.bug) if f.bug in aims else len(aims)),
    )
    return [f for f in findings if (f.bug, f.standing.link) == (lead.bug, lead.standing.link)]
