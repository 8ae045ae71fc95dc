"""Values that were wrong when a watch's time was up, and not yet for long enough to be findings."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.reasons import Code, Reason
from podtruth.history.records import Closing, Header
from podtruth.history.steps import TICK
from podtruth.model.lag import Lag


def open_questions(part: Case, findings: list[Finding]) -> Iterator[str]:
    """One is answered by a write, by the pods coming to agree, or by becoming a finding."""
    replay = part.replay
    if not replay.header.passive:  # a scenario holds on until everything is decided
        return
    closing = min([replay.end, *(record.t for record in replay.records(Closing))])
    found = {(f.uid, f.field) for f in findings if f.rule == "stale" and f.end >= closing - TICK}
    for field in (field for owner in part.workloads for field in part.fields(owner).values()):
        said, *later = field.reported.during(closing, replay.end)
        if later or said is None or (field.owner.uid, field.name) in found:
            continue
        truth = field.truth.steps
        if not any(true.allows(said) for true in truth.during(closing, replay.end)):
            subject = field.owner.first
            fact = field.truth.explain(replay.end, truth.at(replay.end).nearest(said))
            yield (
                f"{subject.kind} {subject.namespace}/{subject.name}: {field.name} said "
                f"{field.meaning.show(said)} while {fact}"
            )


def unanswered(questions: list[str], header: Header) -> list[Reason]:
    if not questions:
        return []
    more = f", and {len(questions) - 1} more" if len(questions) > 1 else ""
    text = (
        f"the watch ended too soon to tell a late value from a wrong one ({questions[0]}{more}); "
        f"--for must be longer than the allowed lag of {Lag.allowed_in(header)}, which --budget "
        "sets"
    )
    return [Reason(Code.TOO_SOON, text)]
