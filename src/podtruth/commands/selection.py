"""Which scenarios `podtruth run` was asked for, found before any cluster is started."""

import argparse
import io
import os
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest

from podtruth.errors import UsageError
from podtruth.scenario.session.fixtures import uses
from podtruth.shipped import ROOT, shipped


class Selection(NamedTuple):
    arguments: list[str]  # for pytest
    scenarios: list[str]
    items: list[pytest.Item]


class _Collector:
    items: Sequence[pytest.Item] = ()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.items = [item for item in session.items if uses(item, "scenario")]


def select(options: argparse.Namespace) -> Selection:
    paths = [_locate(path) for path in options.paths] or [str(shipped("suites"))]
    arguments = [*paths, "-qq", "--no-header", "--tb=short", "-p", "no:cacheprovider"]
    # Plugins are imported before pytest starts in this process. It would warn of that, which is an
    # error where the scenarios' own settings have `filterwarnings = error`.
    arguments += ["-Wignore::pytest.PytestAssertRewriteWarning"]
    if all(Path(path).is_relative_to(shipped("suites")) for path in paths):
        # The same ids and settings from any folder, whatever pytest.ini lies around.
        arguments += ["--rootdir", str(ROOT), "-c", os.devnull, "--import-mode=importlib"]
        arguments += ["--confcutdir", str(shipped("suites"))]
        # Every worker would import the one, and collect its garbage five times for the other.
        arguments += ["-p", "no:pytest-kind", "-p", "no:unraisableexception"]
        arguments += ["--assert=plain"]  # they have hardly an `assert`, and rewriting takes time
    in_matrix = options.command != "run" or options.lifeline is not None
    chosen = any((options.paths, options.k, options.manifest, options.bug, options.upgrade_to))
    usual = "" if chosen else "core" if options.faults else "" if in_matrix else "not long"
    for flag, expression in (("-k", options.k), ("-m", options.m or usual)):
        if expression:
            arguments += [flag, expression]
    arguments += [f"--podtruth-manifest={path}" for path in options.manifest or ()]
    arguments += [f"--podtruth-operator={options.operator}"] * (options.operator is not None)
    arguments += [f"--podtruth-bug={bug}" for bug in options.bug or ()]
    arguments += [f"--podtruth-upgrade-to={options.upgrade_to}"] * bool(options.upgrade_to)
    arguments += [f"--podtruth-faults={options.faults}"] * bool(options.faults)
    arguments += [f"--podtruth-repeat={options.repeat}", *options.pytest_arguments]

    collector, output = _Collector(), io.StringIO()
    with redirect_stdout(output), redirect_stderr(output):
        code = pytest.main([*arguments, "--collect-only"], plugins=[collector])
    if code not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        raise UsageError(f"pytest could not collect the scenarios:\n{output.getvalue().strip()}")
    if not collector.items:
        raise UsageError(
            "No scenario is selected. Check -k, -m and the paths; a scenario is a test that "
            "takes the `scenario` fixture. Those of upgrades run with --upgrade-to, and then no "
            "other built-in one does."
        )
    return Selection(arguments, [item.nodeid for item in collector.items], [*collector.items])


def _locate(argument: str) -> str:
    """A path as given or, failing that, among the built-in suites, so that any id can be rerun."""
    path, separator, test = argument.partition("::")
    for base in (Path(), ROOT, shipped("suites")):
        if (base / path).exists() and (base != ROOT or path.startswith("suites")):
            return f"{(base / path).resolve()}{separator}{test}"
    built_in = ", ".join(
        f"suites/{file.name}" for file in sorted(shipped("suites").glob("test_*.py"))
    )
    raise UsageError(f"There is no {path}. The built-in scenarios are in {built_in}.")
