"""A result's reasons, one for each cause. A busy machine gives dozens that differ in a number."""

from collections import defaultdict
from typing import NamedTuple

from podtruth.check.reasons import Code, Reason
from podtruth.check.result import ScenarioResult
from podtruth.text import one_line

# The reasons with one of these codes all have the same cause. With any other, each text is one.
ONE_CAUSE = (Code.DELAY, Code.BACKLOG, Code.UNSEEN_BACKLOG, Code.GAP, Code.CLOCK_JUMPED)
MAX_OF_A_CODE = 3


class Cause(NamedTuple):
    code: Code
    text: str  # of the reason that stands for the others
    tally: str = ""  # how many it stands for, as the end of its sentence


def causes(*results: ScenarioResult) -> list[Cause]:
    by_code: dict[Code, dict[Reason, None]] = defaultdict(dict)
    for result in results:
        for reason in result.reasons:
            by_code[reason.code][reason] = None
    undecided = [finding for result in results for finding in result.undecided]
    undecided.sort(key=lambda finding: -(finding.excess or 0))
    doubts = [finding.standing.reason for finding in undecided if finding.standing.reason]

    found = []
    for code, distinct in by_code.items():
        reasons = list(distinct)
        left = [reason for reason in doubts if reason.code is code]
        if code not in ONE_CAUSE:
            found += [Cause(code, _text(reason)) for reason in reasons[:MAX_OF_A_CODE]]
            if more := len(reasons[MAX_OF_A_CODE:]):
                found[-1] = found[-1]._replace(tally=f" (results.json has {more} more like it)")
        elif len(left) > 1:
            found.append(Cause(code, _text(left[0]), f" (the worst of {len(left)} findings)"))
        else:
            tally = f" (the first of {len(reasons)} times)" if len(reasons) > 1 else ""
            found.append(Cause(code, _text(reasons[0]), tally))
    return found


def _text(reason: Reason) -> str:
    return one_line(reason.text, 800)
