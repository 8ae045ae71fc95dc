"""Every known bug, found by its file."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from msgspec.structs import replace

from podtruth.check.known import bugs
from podtruth.check.known.entry import Bug


@cache
def catalogue() -> tuple[Bug, ...]:
    return tuple(
        replace(import_module(f"{bugs.__name__}.{name}").BUG, id=name.replace("_", "-"))
        for _, name, _ in iter_modules(bugs.__path__)
    )


def entry(bug_id: str | None) -> Bug | None:
    return next((bug for bug in catalogue() if bug.id == bug_id), None)
