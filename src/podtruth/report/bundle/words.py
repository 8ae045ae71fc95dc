"""How repro.sh spells what comes from a history.

The history may be a stranger's, so every such word is quoted, and objects are named as kind/name,
which kubectl cannot take for a flag.
"""

import json
import re
from shlex import quote
from typing import NamedTuple

from podtruth.model.kinds import KINDS
from podtruth.text import printable

NOW = "THE-PRESENT-TIME"  # in a patch


class BeyondKubectlError(Exception):
    """Its text ends the sentence "kubectl alone cannot show this, because ..."."""


class Step(NamedTuple):
    t: float
    text: str
    commands: tuple[str, ...] | None  # for repro.sh; None if only podtruth can take it
    manifest: str = ""
    acts: bool = True  # or else it waits, or picks something
    kubectl: str = ""  # the one command that a person would type for it
    obvious: bool = False  # that command says all that the text does
    left_out: tuple[str, ...] = ()
    times: int = 1


def kubectl_step(t: float, text: str, command: str, *, obvious: bool = True) -> Step:
    return Step(t, text, (command,), kubectl=command, obvious=obvious)


def word(text: object) -> str:
    return quote(printable(str(text)).replace("\n", " "))


def named(kind: str, name: str) -> str:
    return word(f"{kind.lower() if kind in (*KINDS, 'ServiceAccount') else 'pod'}/{name}")


def compact(patch: object) -> str:
    return json.dumps(patch, separators=(",", ":"))


class Names:
    """Names that differ from run to run, and the shell variables that hold their like."""

    def __init__(self) -> None:
        self._expansions = {NOW: "$(date -u +%FT%TZ)"}

    def __contains__(self, name: str) -> bool:
        return name in self._expansions

    def add(self, name: str, variable: str) -> None:
        if name:
            self._expansions[name] = f"${variable}"

    def word(self, text: str) -> str:
        spelt = (
            f'"{part}"' if expands else quote(part) for part, expands in self._parts(text) if part
        )
        return "".join(spelt) or "''"

    def shown(self, text: str) -> str:
        """For people, and never for a shell."""
        return "".join(part for part, _ in self._parts(text))

    def on_stdin(self, command: str, text: str) -> str:
        parts, end = self._parts(text), "EOF"
        while end in text:
            end += "_"
        if len(parts) == 1:
            return f"{command} <<'{end}'\n{parts[0][0]}{end}"
        body = (part if expands else re.sub(r"[\\$`]", r"\\\g<0>", part) for part, expands in parts)
        return f"{command} <<{end}\n{''.join(body)}{end}"

    def _parts(self, text: str) -> list[tuple[str, bool]]:
        names = "|".join(map(re.escape, sorted(self._expansions, key=len, reverse=True)))
        parts = re.split(rf"(?<![\w.-])({names})(?![\w-])", printable(text))
        return [
            (self._expansions[part], True) if index % 2 else (part, False)
            for index, part in enumerate(parts)
        ]
