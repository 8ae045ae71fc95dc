"""The built-in scenarios, read from their marks. That takes a tenth of pytest's collection."""

import inspect
import itertools
import runpy
from typing import Any, NamedTuple

from podtruth.shipped import shipped
from podtruth.versions import Version


class Variant(NamedTuple):
    """A scenario with one choice of its parameters."""

    marks: tuple[Any, ...]

    def given(self, marker: str) -> list[str]:
        return [word for mark in self.marks if mark.name == marker for word in mark.args]

    def runs_on(self, version: Version) -> bool:
        return all(version >= Version.parse(v) for v in self.given("min_kubernetes")[::2])


class Listed(NamedTuple):
    id: str
    promise: str
    variants: tuple[Variant, ...]

    @property
    def bugs(self) -> list[str]:
        return sorted({bug for variant in self.variants for bug in variant.given("reproduces")})

    @property
    def upgrades(self) -> bool:
        return self.id.startswith("suites/test_upgrade.py")


def inventory() -> list[Listed]:
    found = []
    for path in sorted(shipped("suites").glob("test_*.py")):
        module = runpy.run_path(str(path))
        shared = _marks(module.get("pytestmark", ()))
        for name, function in module.items():
            if name.startswith("test_") and inspect.isfunction(function):
                promise = " ".join((function.__doc__ or "").split("\n\n")[0].split())
                marks = (*shared, *_marks(getattr(function, "pytestmark", ())))
                found.append(Listed(f"suites/{path.name}::{name}", promise, _variants(marks)))
    return found


def _marks(marked: Any) -> tuple[Any, ...]:
    return tuple(marked) if isinstance(marked, list | tuple) else (marked,)


def _variants(marks: tuple[Any, ...]) -> tuple[Variant, ...]:
    choices = [
        [_marks(getattr(case, "marks", ())) for case in mark.args[1]]
        for mark in marks
        if mark.name == "parametrize"
    ]
    return tuple(Variant(sum(chosen, marks)) for chosen in itertools.product(*choices))
