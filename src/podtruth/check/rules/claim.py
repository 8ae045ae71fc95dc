"""`claim`: something that the scenario itself asserted did not hold."""

from collections.abc import Iterator
from typing import Any

from podtruth.check.case import Case
from podtruth.check.finding import Finding, Unjudged, about, lasting
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Workload
from podtruth.history.records import Abort, Expect, Predicate
from podtruth.history.replay import Life, Replay
from podtruth.history.steps import TICK
from podtruth.text import duration


def check(case: Case) -> Iterator[Finding | Unjudged]:
    replay = case.replay
    for claim in replay.records(Expect):
        yield from _expectation(case, claim)
    for predicate in replay.records(Predicate):
        if predicate.claim == "never" and predicate.true:
            start, end = predicate.true[0]
            text = f'"{predicate.what}" must never hold, yet held for {duration(end - start)}'
            yield _broken(replay, text, start, end, predicate)
        elif predicate.claim == "sometime" and not predicate.true:
            text = f'"{predicate.what}" should have held at some time, and never did'
            yield _broken(replay, text, replay.start, replay.end, predicate)
    for abort in replay.records(Abort):
        if abort.cause == "assertion":
            yield _broken(replay, f"An assertion failed: {abort.reason}", abort.t, abort.t)


def _broken(
    replay: Replay, text: str, start: float, end: float, claim: Predicate | None = None
) -> Finding:
    ending = "recovered" if start < end < replay.end else "open"
    facts: dict[str, Any] = {"start": start, "at": start, "seconds": end - start, "ending": ending}
    if claim and claim.subject and (life := replay.lives.get(claim.subject.uid)):
        return about(life, "claim", text, field=claim.what, **facts)
    return Finding(rule="claim", namespace=replay.header.namespace, what=text, **facts)


def _expectation(case: Case, claim: Expect) -> Iterator[Finding | Unjudged]:
    """It needs only the object's own status, so it is judged even where the truth is not."""
    replay = case.replay
    owner: Life[Any] | None = replay.lives.get(claim.subject.uid)
    if owner is None or not isinstance(owner.first, Workload):
        text = f"the scenario expects {claim.field} of {claim.subject}, which was never seen"
        yield Unjudged("claim", None, claim.t, replay.end, Reason(Code.NOT_JUDGED, text), True)
        return
    reported = owner.state.map(lambda w: w.reported(claim.field) if w else None)
    end = reported.first(lambda value: value == claim.value, claim.t)
    field = case.fields(owner).get(claim.field) if case.workload(owner.uid) else None
    if field and field.truth.steps.at(claim.t).allows(claim.value):
        # The claim was about the pods as they were, and lapses when they move on.
        end = min(end, field.truth.steps.first(lambda true: not true.allows(claim.value), claim.t))
    end, lag = min(end, replay.end), case.lag(owner, claim.field)
    if lag.is_late(claim.t, end):
        at, show = lag.due(claim.t), case.meaning(owner.uid, claim.field).show
        value = reported.at(at)
        if value is None:
            said, facts = "was gone with its object", {"start": claim.t, "seconds": end - claim.t}
        else:
            said, end = f"said {show(value)}", min(end, owner.gone)
            still_wrong = bool(field and field.error.at(end))
            facts = lasting(replay, owner, claim.t, end, still_wrong=still_wrong)
        yield about(
            owner,
            "claim",
            f"{claim.field} {said} where the scenario expects {show(claim.value)}",
            field=claim.field,
            reported=value,
            truth=claim.value,
            at=at,
            excess=lag.excess(claim.t, end),
            varied=len(reported.during(at, end - TICK / 2)) > 1,
            **facts,
        )


def _restates(claim: Finding, other: Finding) -> bool:
    """A broken `expect` may say just what a `stale` finding says."""
    return (
        other.rule == "stale"
        and (other.uid, other.field, other.direction) == (claim.uid, claim.field, claim.direction)
        and claim.size <= other.size
        and other.start <= claim.at
        and claim.end <= other.end + TICK
    )


RULE = Rule(None, Sort.STEP, check_history=check, restates=_restates)
