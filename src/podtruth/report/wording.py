"""The plain text that every report shares."""

import re
from collections import Counter
from collections.abc import Iterable

from podtruth.judging.result import VERDICTS, ScenarioResult

# Control characters and bidirectional overrides, with which a name could redraw a terminal.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def one_line(text: str, limit: int = 500) -> str:
    line = printable(" ".join(text.split()))
    return line if len(line) <= limit else f"{line[: limit - 3]}..."


def verdict_text(result: ScenarioResult) -> str:
    lines = [f.message + (f" (known: {f.known})" if f.known else "") for f in result.findings]
    return printable("\n".join([*lines, *result.reasons]))


def totals(scenarios: Iterable[ScenarioResult]) -> str:
    counts = Counter(scenario.verdict for scenario in scenarios)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])
