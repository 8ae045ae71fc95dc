"""Marks each scenario by its behaviour and its kinds, and starts the longest ones first."""

from pathlib import Path

import pytest

from podtruth.errors import UsageError
from podtruth.judging.result import scenario_of
from podtruth.manifest.plan import read_plan
from podtruth.report import footprint
from podtruth.truth import KINDS

HERE = Path(__file__).resolve().parent
FOOTPRINTS = footprint.recorded()


def behaviour(path):
    return path.stem.removeprefix("test_")


def measured(item):
    return FOOTPRINTS.get(scenario_of(f"suites/{item.path.name}::{item.name}"))


def repeat(item):
    return item.callspec.params.get("scenario", 1) if hasattr(item, "callspec") else 1


def pytest_configure(config):
    if (sources := config.option.podtruth_manifest) and "-" in sources:
        raise pytest.UsageError("Only `podtruth run` reads a manifest from standard input.")
    try:
        if sources:
            read_plan(sources)
    except UsageError as error:
        raise pytest.UsageError(str(error)) from error
    for path in sorted(HERE.glob("test_*.py")):
        config.addinivalue_line(
            "markers", f"{behaviour(path)}: the scenarios in suites/{path.name}"
        )
    for kind in KINDS:
        config.addinivalue_line("markers", f"{kind.lower()}: the scenarios that create a {kind}")


def pytest_ignore_collect(collection_path, config):
    """With --manifest its scenarios take the place of the built-in ones."""
    own = bool(config.option.podtruth_manifest)
    if collection_path == HERE / "manifest":
        return not own or None
    return (own and collection_path.parent == HERE) or None


def pytest_itemcollected(item):
    if item.path.parent != HERE:
        return
    item.add_marker(behaviour(item.path))
    for kind in KINDS.keys() & (found.kinds if (found := measured(item)) else ()):
        item.add_marker(kind.lower())


@pytest.hookimpl(trylast=True)  # after -k and -m have taken theirs out
def pytest_collection_modifyitems(config, items):
    workers = getattr(config, "workerinput", {}).get("workercount")
    if not workers or not all(item.path.parent == HERE for item in items):
        return
    alone = [item for item in items if item.get_closest_marker("alone")]
    shared = [item for item in items if not item.get_closest_marker("alone")]
    # Repeats go round by round: copies of one scenario would all queue for the same controller.
    shared.sort(key=lambda item: (repeat(item), -found.seconds if (found := measured(item)) else 0))
    # xdist deals two to each worker to begin with, so each long one gets a short one.
    pairs = min(workers, len(shared) // 2)
    first = [item for index in range(pairs) for item in (shared[index], shared[-index - 1])]
    items[:] = first + shared[pairs : len(shared) - pairs] + alone
