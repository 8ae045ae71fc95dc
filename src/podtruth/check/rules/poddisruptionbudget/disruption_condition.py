"""`disruption-condition`: a budget's status lacked `DisruptionAllowed`."""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Finding
from podtruth.check.overdue import overdue, spells
from podtruth.check.rule import Rule, Sort
from podtruth.history.replay import Life
from podtruth.model.kinds.poddisruptionbudget import PodDisruptionBudget

_SINCE = "1.21.0"


def check(case: Case, owner: Life[PodDisruptionBudget]) -> Iterator[Finding]:
    if case.replay.version.has(_SINCE):
        text = "its status had no condition DisruptionAllowed"
        lacking = owner.state.map(lambda budget: text if budget and budget.lacks_condition else "")
        yield from overdue(case, owner, "disruption-condition", "conditions", spells(lacking))


RULE = Rule(
    check, Sort.STALL, "A budget should say whether it allows a disruption.", PodDisruptionBudget
)
