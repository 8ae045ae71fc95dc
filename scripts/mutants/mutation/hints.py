"""hints.json: for a mutant, a `-k` expression for the scenarios that are likely to kill it.

A hint only saves time. It chooses among the scenarios of the default run, and a mutant that
survives it meets all the others.
"""

import json
import re
from collections.abc import Mapping

from .sets import FOLDER

PATH = FOLDER / "hints.json"


def read() -> dict[str, str]:
    return json.loads(PATH.read_text())


def write(killers: Mapping[str, str]) -> None:
    hints = read() | {name: expression(scenario) for name, scenario in killers.items()}
    PATH.write_text(json.dumps(hints, indent=2, sort_keys=True) + "\n")


def expression(scenario: str) -> str:
    """What selects a scenario, in the characters that `-k` takes."""
    words = re.findall(r"[\w:+\-.\[\]/]+", scenario.rpartition("::")[2])
    return " and ".join(word for word in words if word not in ("and", "or", "not"))
