"""What of a history may be handed to strangers: the namespaces with findings, and no names."""

from collections.abc import Iterable

from msgspec.structs import replace

from podtruth.check.backlog import backlogs
from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.history.records import Backlog, History, Note, Seen


def excerpt(history: History, case: Case, findings: Iterable[Finding]) -> History:
    """It has the same findings, so it carries the backlogs that the other namespaces showed."""
    header = history.header
    wanted = {"", *(finding.namespace for finding in findings)}
    records = [
        r for r in history.records if not isinstance(r, Seen) or r.object.namespace in wanted
    ]
    if header.namespace or len(records) == len(history.records):
        return history
    records = [record for record in records if not isinstance(record, Backlog)]
    places = ", ".join(sorted(filter(None, wanted)))
    note = Note(case.replay.end, f"this history holds only the namespaces with findings: {places}")
    return History(header, [*records, *backlogs(case.replay), note])


def anonymous(history: History) -> History:
    """A context's name often holds an account's number, or its owner's name."""
    cluster = replace(history.header.cluster, name="", context="")
    return history._replace(header=replace(history.header, cluster=cluster))
