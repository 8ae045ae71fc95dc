"""`operator-start`: nothing is known of an operator that was not at work in time.

Until its first step, nobody can tell an operator that is slow to start, or waits for a lease, from
one that ignores the resource. So it is not blamed, and the scenario does not pass either.
"""

from collections.abc import Iterator

from podtruth.check.case import Case
from podtruth.check.finding import Unjudged
from podtruth.check.graces.disruptions import first_step
from podtruth.check.reasons import Code, Reason
from podtruth.check.rule import Rule, Sort
from podtruth.history.objects import Custom
from podtruth.history.records import OPERATOR, Action


def check(case: Case) -> Iterator[Unjudged]:
    replay, limit = case.replay, case.replay.header.operator_start
    starts = [action.t for action in replay.records(Action) if action.subject.kind == OPERATOR]
    if not starts or not (resources := replay.of_kind(Custom)):
        return
    owed = max(starts[0], min(life.born for life in resources))
    if owed + limit < min(step := first_step(replay, replay.start), replay.end):
        text = (
            f"the operator took no step in {limit:.0f} s. If it is slow to start, give a longer "
            "--operator-start; otherwise its log may say why"
        )
        reason = Reason(Code.NEVER_REACHED, text)
        yield Unjudged("operator-start", None, owed, min(step, replay.end), reason, True)


RULE = Rule(None, Sort.STEP, check_history=check)
