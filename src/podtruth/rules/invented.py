"""`invented`: a write changed a field to a value that was true nowhere in the budget before it."""

from collections.abc import Iterator

from podtruth.history.objects import Job
from podtruth.history.steps import FOREVER
from podtruth.rules.case import Case, Field
from podtruth.rules.finding import Finding, about, duration, outcome, shown
from podtruth.truth import KINDS
from podtruth.truth.counting import Truth


def check(case: Case) -> Iterator[Finding]:
    replay = case.replay
    for field in case.all_fields():
        # Of what was there before us, an early write may rest on a state that we never saw.
        seen_from = (
            field.owner.born if replay.saw_creation(field.owner) else replay.start + replay.budget
        )
        for t, replaced, value in _out_of_date(field, replay.end):
            if t <= seen_from:
                continue
            age = t - _last_justified(case, field, value, t)
            if age <= replay.budget:
                continue
            budget = case.budget(field.owner, max(t - age, t - 60), t)
            if age <= budget:
                continue
            truth = field.truth.steps.at(t).nearest(value)
            end = min(field.wrong_until(t), replaced) if truth != value else replaced
            recovered = end < replay.end
            never = t - age <= field.owner.born
            ago = "" if never else f", last true {duration(age)} earlier,"
            fact = field.truth.explain(t, truth)
            if truth == value:
                fact = "the statuses that it sums gave no such total"
            yield about(
                field.owner,
                "invented",
                f"{field.name} was set to {shown(field.name, value)}{ago} while {fact}, "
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
    if KINDS[field.owner.first.kind].derivable:
        return ((t, until, n) for t, until, n in pieces if n is not None)
    true = truth.steps.at
    return ((t, until, n) for t, until, n in pieces if n is not None and not true(t).allows(n))


def _last_justified(case: Case, field: Field, value: int, t: float) -> float:
    """The last moment whose state would have led a correct controller to write this value."""
    owner, replay = field.owner, case.replay
    kind, horizon = KINDS[owner.first.kind], t - replay.budget

    def last_true(truth: Truth | None) -> float:
        moment = truth.last_true(value, t) if truth else -FOREVER
        # Before the lists were in, objects only seem to appear one by one.
        return moment if moment > replay.start else -FOREVER

    if kind.derivable and (sums := kind.derivable(owner, replay, field.name, horizon, t)):
        if value in sums:
            return t
        # How far back the ReplicaSets must be read for the sum to come out, in steps of 0.25 s.
        for back in range(1, 241):
            start = horizon - back / 4
            sums = kind.derivable(owner, replay, field.name, max(start, owner.born), t)
            if sums and value in sums:
                return start
            if start < owner.born:
                break
        return -FOREVER

    last = last_true(field.truth)
    # A controller caches its workload and the pods apart, so it may pair any recent version of the
    # one with any recent state of the others.
    if last < horizon and field.name != "observedGeneration":
        recent = {w.generation: w for w in owner.state.during(horizon, t) if w}
        for workload in recent.values():
            if isinstance(workload, Job) and workload.finished:
                continue  # a controller that sees this version writes no more
            truth = kind.truth(owner.frozen_as(workload), replay).get(field.name)
            last = max(last, last_true(truth))
    return last
