"""`claim`: something that the scenario itself asserted did not hold."""

from collections.abc import Iterator

from podtruth.history.records import Abort, Expect, Predicate
from podtruth.rules.case import Case
from podtruth.rules.finding import Finding, about, duration, outcome


def check(case: Case) -> Iterator[Finding]:
    replay = case.replay
    for claim in replay.records(Expect):
        yield from _expectation(case, claim)

    def scenario_wide(text: str, start: float, end: float) -> Finding:
        return Finding(
            rule="claim",
            namespace=replay.header.namespace,
            message=text,
            start=start,
            at=start,
            seconds=end - start,
            recovered=start < end < replay.end,
        )

    for predicate in replay.records(Predicate):
        if predicate.claim == "never" and predicate.true:
            start, end = predicate.true[0]
            text = f'"{predicate.what}" must never hold, yet held for {duration(end - start)}'
            yield scenario_wide(text, start, end)
        elif predicate.claim == "sometime" and not predicate.true:
            text = f'"{predicate.what}" should have held at some time, and never did'
            yield scenario_wide(text, replay.start, replay.end)
    for abort in replay.records(Abort):
        if abort.cause == "assertion":
            yield scenario_wide(f"An assertion failed: {abort.reason}", abort.t, abort.t)


def _expectation(case: Case, claim: Expect) -> Iterator[Finding]:
    replay, owner = case.replay, case.workload(claim.subject.uid)
    if owner is None:
        return
    reported = owner.state.map(lambda workload: workload and workload.reported(claim.field))
    met = reported.first(lambda value: value == claim.value, claim.t)
    end = min(met, replay.end)
    excess = end - claim.t - case.budget(owner, claim.t, end)
    if excess > 0:
        at = end - excess
        value = reported.at(at)
        said = "was gone with its object" if value is None else f"said {value}"
        yield about(
            owner,
            "claim",
            f"{claim.field} {said} where the scenario expects {claim.value}, "
            f"{outcome(end - claim.t, met == end)}",
            field=claim.field,
            reported=value,
            truth=claim.value,
            start=claim.t,
            at=at,
            seconds=end - claim.t,
            recovered=met == end,
            excess=excess,
        )
