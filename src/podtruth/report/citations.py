"""How reports name the bug behind a finding."""

from collections.abc import Iterable
from typing import NamedTuple

from podtruth.check.finding import Finding
from podtruth.check.known.catalogue import entry
from podtruth.check.known.entry import UNREPORTED
from podtruth.versions import Version

_SOURCE = "https://github.com/kubernetes/kubernetes/blob/"
STATUSES = ("unreported", "reported", "by design")


class Citation(NamedTuple):
    title: str  # empty if the catalogue does not have it
    address: str  # or the words that there is no report
    related: tuple[str, ...] = ()
    advice: str = ""
    id: str = ""
    fixed: tuple[str, ...] = ()
    by_design: bool = False

    @property
    def status(self) -> str:
        """One of STATUSES. A link to Kubernetes' source code is no report."""
        if self.by_design:
            return "by design"
        unreported = self.address == UNREPORTED or is_source(self.address)
        return "unreported" if unreported else "reported"

    @property
    def releases(self) -> str:
        """Those that have the fix, newest first."""
        return ", ".join(sorted(self.fixed, key=Version.parse, reverse=True))


def is_source(address: str) -> bool:
    return address.startswith(_SOURCE)


def citations(findings: Iterable[Finding]) -> list[Citation]:
    found = set()
    for f in findings:
        if f.standing.link:
            found.add(_cite(f.bug or "", f.standing.link))
            found.update(_cite(bug.id, bug.link) for bug in map(entry, f.standing.bugs[1:]) if bug)
    return sorted(found)


def _cite(bug_id: str, address: str) -> Citation:
    """Only an address that the catalogue has earns the title. Older results gave related ones."""
    bug = entry(bug_id)
    if bug and (address in (bug.link, *bug.related) or is_source(address)):
        return Citation(
            bug.title, bug.link, bug.related, bug.workaround, bug_id, bug.fixed, bug.pitfall
        )
    return Citation("", address, id=bug_id)
