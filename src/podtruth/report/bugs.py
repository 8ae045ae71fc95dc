"""A run's findings, grouped by the bug or pitfall that explains them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from podtruth.check.finding import Finding
from podtruth.check.result import ScenarioResult
from podtruth.report.citations import STATUSES, Citation, citations
from podtruth.report.wording import gravest_first


class Witness(NamedTuple):
    result: ScenarioResult
    finding: Finding  # the plainest of that scenario's signs of the bug


def bugs_seen(scenarios: Iterable[ScenarioResult]) -> dict[Citation, list[Witness]]:
    """Unreported bugs first, since those are news, and what is by design last."""
    seen: dict[Citation, list[Witness]] = defaultdict(list)
    for result in scenarios:
        first: dict[Citation, Finding] = {}
        for finding in gravest_first(result):
            for cited in citations([finding]):
                first.setdefault(cited, finding)
        for finding in result.pitfalls:
            for cited in citations([finding]):
                first.setdefault(cited._replace(by_design=True), finding)
        for cited, finding in first.items():
            seen[cited].append(Witness(result, finding))
    return {bug: seen[bug] for bug in sorted(seen, key=lambda b: (STATUSES.index(b.status), b))}
