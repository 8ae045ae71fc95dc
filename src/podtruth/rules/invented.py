"""`invented`: a write changed a field to a value that was true nowhere in the budget before it."""

from collections.abc import Iterator

from podtruth.history.steps import FOREVER
from podtruth.rules.case import Case, Field
from podtruth.rules.finding import Finding, Rule, about, duration, outcome
from podtruth.rules.views import last_justified


def check(case: Case) -> Iterator[Finding]:
    replay = case.replay
    for field in case.all_fields():
        if field.kind.piecemeal:
            continue
        # Of what was there before us, an early write may rest on a state that we never saw.
        seen_from = (
            field.owner.born if replay.saw_creation(field.owner) else replay.start + replay.budget
        )
        for t, replaced, value in _out_of_date(field, replay.end):
            if t <= seen_from:
                continue
            if field.kind.leads and t > replay.end - replay.budget:
                continue  # the pod that it is for may yet come
            age = t - last_justified(case, field, value, t)
            if age <= (field.meaning.lag or replay.budget):
                continue
            budget = case.budget(field.owner, max(t - age, t - 60), t, field.name, writing=True)
            if age <= budget:
                continue
            truth = field.truth.steps.at(t).nearest(value)
            end = min(field.wrong_until(t), replaced) if truth != value else replaced
            end = max(end, t)
            recovered = end < replay.end
            never = t - age <= field.owner.born
            ago = "" if never else f", last true {duration(age)} earlier,"
            fact = field.truth.explain(t, truth)
            if truth == value:
                fact = "the statuses that it adds up never had that total"
            yield about(
                field.owner,
                "invented",
                f"{field.name} was set to {field.meaning.show(value)}{ago} while {fact}, "
                f"{outcome(end - t, recovered)}",
                field=field.name,
                reported=value,
                truth=truth,
                start=t,
                seconds=end - t,
                recovered=recovered,
                excess=None if age == FOREVER else age - budget,
            )


def _out_of_date(field: Field, end: float) -> Iterator[tuple[float, float, int]]:
    """The writes that do not simply match their own moment, which few fail to."""
    truth, pieces = field.truth, field.reported.pieces(field.owner.born, end)
    if truth.sums:
        now = truth.sums.at
        return ((t, until, n) for t, until, n in pieces if n is not None and n != now(t))
    if field.kind.derivable:
        return ((t, until, n) for t, until, n in pieces if n is not None)
    true = truth.steps.at
    return ((t, until, n) for t, until, n in pieces if n is not None and not true(t).allows(n))


RULE = Rule(check, exact=True, looks_back=True)
