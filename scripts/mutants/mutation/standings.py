"""What is known of each mutant so far, in a folder, so that a scoring can be cut and resumed."""

from pathlib import Path
from typing import Literal

import msgspec


class Standing(msgspec.Struct):
    outcome: Literal["pending", "killed", "survived", "inconclusive"] = "pending"
    scenario: str = ""  # that killed it, or is suspected to
    why: str = ""
    evidence: str = ""  # the results of that run, relative to the folder
    hint_tried: bool = False
    alone: bool = False  # company left a doubt, so it gets a binary to itself
    cleared: set[str] = msgspec.field(default_factory=set)  # the scenarios that did not notice it


def load(folder: Path, name: str) -> Standing:
    path = folder / f"{name}.json"
    return msgspec.json.decode(path.read_bytes(), type=Standing) if path.exists() else Standing()


def save(folder: Path, name: str, standing: Standing) -> None:
    draft = folder / f".{name}.json"
    draft.write_bytes(msgspec.json.encode(standing, order="deterministic"))
    draft.replace(folder / f"{name}.json")
