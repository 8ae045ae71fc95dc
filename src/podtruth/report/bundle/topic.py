"""What a report is about: its findings, their catalogue entry, and the issue that it is for."""

import re
from typing import NamedTuple

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.known.catalogue import entry
from podtruth.check.known.entry import Bug
from podtruth.check.known.own import own_entries
from podtruth.check.known.search import same_report
from podtruth.check.result import ScenarioResult
from podtruth.check.rules import RULES
from podtruth.history.records import Abort
from podtruth.report.bundle.lead import lead_findings
from podtruth.shipped import shipped


class Topic(NamedTuple):
    findings: list[Finding]
    bug: Bug | None
    is_own_entry: bool  # the bug is from --known
    is_own_check: bool  # nothing failed but what the user asked for, which may itself be wrong
    triaged: str  # the address of the issue that the user named

    @property
    def lead(self) -> Finding:
        return self.findings[0]

    @property
    def report(self) -> str | None:
        """The address that the text is a comment for."""
        url = self.bug.url if self.bug and self.bug.status == "reported" else None
        return self.triaged or (url if url and not is_source(url) else None)

    @property
    def only_resembles(self) -> bool:
        """There is an entry, and it is not that of the issue that is being triaged."""
        return bool(self.bug and self.triaged and not same_report(self.triaged, self.bug.url))


def topic_of(case: Case, result: ScenarioResult) -> Topic:
    header, findings = case.replay.header, lead_findings(case, result)
    # A user's own entry may have the id of one of ours.
    named = (findings[0].bug, findings[0].standing.link)
    own = next(
        (b for b in own_entries(header.known, "The history") if (b.id, b.link) == named), None
    )
    ours = entry(named[0])
    bug = own or (ours if ours and ours.link == named[1] else None)
    by_rules = [finding for finding in findings if bug or not _is_own_check(case, finding)]
    return Topic(by_rules or findings, bug, bool(own), not by_rules, header.issue)


def _is_own_check(case: Case, finding: Finding) -> bool:
    """An `assert`, or a claim or an opt-in rule in a scenario that podtruth does not ship."""
    rule = RULES.get(finding.rule)
    if finding.rule != "claim" and not (rule and rule.opt_in):
        return False
    asserted = (a.t for a in case.replay.records(Abort) if a.cause == "assertion")
    if not finding.uid and finding.start in asserted:
        return True
    file, suites = case.replay.header.scenario.partition("::")[0], shipped("suites")
    return file not in {str(path.relative_to(suites.parent)) for path in suites.rglob("*.py")}


def is_source(address: str) -> bool:
    return bool(re.match(r"https://github\.com/[^/]+/[^/]+/blob/", address))
