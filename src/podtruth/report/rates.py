"""How often each scenario of a repeated run showed a finding."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from podtruth.check.result import VERDICTS, ScenarioResult, scenario_of


class Rate(NamedTuple):
    scenario: str
    runs: list[ScenarioResult]  # the gravest first

    def __str__(self) -> str:
        conclusive = [run for run in self.runs if run.conclusive]
        showed = sum(run.verdict != "pass" for run in conclusive)
        text = f"{showed} of {len(conclusive)} runs showed a finding"
        if failed := sum(run.verdict == "fail" for run in conclusive):
            text += f", {failed} of them a new one"
        if rest := len(self.runs) - len(conclusive):
            text += f"; {rest} more gave no verdict"
        return text if conclusive else f"none of {len(self.runs)} runs gave a verdict"


def rates(scenarios: Iterable[ScenarioResult]) -> list[Rate]:
    """Empty for a run that repeated nothing."""
    runs: dict[str, list[ScenarioResult]] = defaultdict(list)
    for result in sorted(scenarios, key=lambda result: VERDICTS.index(result.verdict)):
        runs[scenario_of(result.id)].append(result)
    return [Rate(scenario, some) for scenario, some in runs.items() if len(some) > 1]
