"""All the mutants, by name: those of the files, and the mechanical ones."""

import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from .controllers import CONTROLLERS
from .edits import Mutant, patches
from .mechanical import mechanical
from .program import Program

FOLDER = Path(__file__).parent.parent
SCORED = ("chosen", "mechanical", "blind")
ASIDE = ("harmless", "needs-fault")  # mechanical ones that aside.toml takes out of the score


def every_mutant(program: Program) -> dict[str, Mutant]:
    listed = [*_written(program, "chosen"), *mechanical(program), *_written(program, "blind")]
    mutants = {mutant.name: mutant for mutant in listed}
    if len(mutants) < len(listed):
        raise LookupError("two mutants have the same name")
    aside = tomllib.loads((FOLDER / "aside.toml").read_text())
    for set_ in ASIDE:
        for name, reason in aside[set_].items():
            mutants[name] = _named(mutants, name)._replace(set=set_, aside=reason)
    return mutants


def pick(mutants: dict[str, Mutant], names: Sequence[str], sets: Sequence[str]) -> list[Mutant]:
    picked = [_named(mutants, name) for name in names]
    picked += [mutant for mutant in mutants.values() if mutant.set in sets]
    return list(dict.fromkeys(picked))


def _named(mutants: dict[str, Mutant], name: str) -> Mutant:
    if name not in mutants:
        raise LookupError(f"no mutant is called {name}: `list` shows them")
    return mutants[name]


def _written(program: Program, set_: str) -> Iterator[Mutant]:
    for name, row in tomllib.loads((FOLDER / f"{set_}.toml").read_text()).items():
        if not row["controllers"] or not set(row["controllers"]) <= set(CONTROLLERS):
            raise LookupError(f"{name}: the controllers are {', '.join(CONTROLLERS)}")
        changes = tuple(patches(program, row["function"], row["edit"]))
        yield Mutant(name, set_, tuple(row["controllers"]), row["regression"], changes)
