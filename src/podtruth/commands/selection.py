"""Which scenarios `podtruth run` was asked for, found before any cluster is started."""

import argparse
import io
import os
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import pytest
from _pytest.mark.expression import Expression

from podtruth.errors import UsageError
from podtruth.scenario.session import scripts
from podtruth.scenario.session.choice import Chosen, chosen, is_shipped
from podtruth.scenario.session.fixtures import uses
from podtruth.shipped import ROOT, shipped


class Selection(NamedTuple):
    arguments: list[str]  # for pytest
    chosen: Chosen
    items: list[pytest.Item]

    @property
    def scenarios(self) -> list[str]:
        return self.chosen.scenarios


class _Collector:
    items: Sequence[pytest.Item] = ()
    chosen = Chosen([])

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.items = [item for item in session.items if uses(item, "scenario")]
        self.chosen = chosen(session.config, session.items)


def select(options: argparse.Namespace) -> Selection:
    paths = _paths(options)
    own = [path for path in paths if not is_shipped(Path(path.partition("::")[0]))]
    arguments = [*paths, "-qq", "--no-header", "--tb=short", "-p", "no:cacheprovider"]
    # Plugins are imported before pytest starts in this process. It would warn of that, which is an
    # error where the scenarios' own settings have `filterwarnings = error`.
    arguments += ["-Wignore::pytest.PytestAssertRewriteWarning"]
    if not own:
        # The same settings from any folder, whatever pytest.ini lies around.
        arguments += ["--rootdir", str(ROOT), "-c", os.devnull, "--import-mode=importlib"]
        arguments += ["--confcutdir", str(shipped("suites"))]
        # Every worker would import the one, and collect its garbage five times for the other.
        arguments += ["-p", "no:pytest-kind", "-p", "no:unraisableexception"]
        arguments += ["--assert=plain"]  # they have hardly an `assert`, and rewriting takes time
    elif own != paths:
        arguments += _settings_of(own, options.pytest_arguments)
    if any(Path(path.partition("::")[0]).suffix in scripts.SUFFIXES for path in own):
        arguments += ["-p", scripts.__name__]
    for flag, expression in (("-k", options.k), ("-m", _markers(options))):
        if expression:
            arguments += [flag, expression]
    arguments += [f"--podtruth-manifest={path}" for path in options.manifest or ()]
    arguments += [f"--podtruth-operator={options.operator}"] * (options.operator is not None)
    arguments += [f"--podtruth-bug={bug}" for bug in options.bug or ()]
    arguments += [f"--podtruth-upgrade-to={options.upgrade_to}"] * bool(options.upgrade_to)
    arguments += [f"--podtruth-faults={options.faults}"] * bool(options.faults)
    arguments += ["--podtruth-shard={}/{}".format(*options.shard)] if options.shard else []
    arguments += [f"--podtruth-repeat={options.repeat}", *options.pytest_arguments]

    collector, output = _Collector(), io.StringIO()
    with redirect_stdout(output), redirect_stderr(output):
        # With --pdb, an error in a file would wait for input behind the redirection.
        quiet = [argument for argument in arguments if argument != "--pdb"]
        code = pytest.main([*quiet, "--collect-only"], plugins=[collector])
    if code not in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
        raise UsageError(f"pytest could not collect the scenarios:\n{output.getvalue().strip()}")
    if not collector.items and (others := collector.chosen.elsewhere):
        raise UsageError(
            f"This shard is empty, since the selection has only {len(others)} to share. "
            "Use fewer shards."
        )
    if not collector.items:
        raise UsageError(
            "No scenario is selected. Check -k, -m and the paths; a scenario is a test that "
            "takes the `scenario` fixture. Those of upgrades run with --upgrade-to, and then no "
            "other built-in one does."
        )
    return Selection(arguments, collector.chosen, [*collector.items])


def _paths(options: argparse.Namespace) -> list[str]:
    """The scenarios of --manifest run beside any that are named, or else by themselves."""
    paths, of_manifests = [_locate(path) for path in options.paths], shipped("suites") / "manifest"
    files = [Path(path.partition("::")[0]) for path in paths]
    named = any(file == of_manifests.parent or file.is_relative_to(of_manifests) for file in files)
    if options.manifest and not named:
        paths.append(str(of_manifests))
    return paths or [str(shipped("suites"))]


def _markers(options: argparse.Namespace) -> str:
    """The long scenarios run in a matrix, and where they are asked for."""
    given, whole = str(options.m or ""), str(shipped("suites")) in _paths(options)
    if not whole or options.bug or options.upgrade_to:
        return given
    if options.faults and not (options.paths or options.k or given):
        return "core"
    in_matrix = options.command != "run" or options.lifeline is not None
    if in_matrix or _asks_by_name(options.k) or _asks_by_name(given) or "long" in given:
        return given
    return f"({given}) and not long" if given else "not long"


def _asks_by_name(expression: str | None) -> bool:
    """`quota and not x` asks for scenarios, and `not x` only takes some away."""
    try:
        return bool(
            expression and not Expression.compile(expression).evaluate(lambda *_, **__: False)
        )
    except SyntaxError:
        return True  # pytest will say what is wrong with it


def _settings_of(own: list[str], more: list[str]) -> list[str]:
    """The rootdir and settings that pytest gives a user's files when they run by themselves."""
    found: list[str] = []

    class Probe:
        @pytest.hookimpl(tryfirst=True)
        def pytest_cmdline_main(self, config: pytest.Config) -> int:
            found.extend(
                ["--rootdir", str(config.rootpath), "-c", str(config.inipath or os.devnull)]
            )
            found.extend(["--confcutdir", str(config.rootpath)])
            return 0

    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):  # collecting will say it
        pytest.main([*own, *more, "-Wignore::pytest.PytestAssertRewriteWarning"], plugins=[Probe()])
    return found


def _locate(argument: str) -> str:
    """A path as given or, failing that, among the built-in suites, so that any id can be rerun."""
    path, separator, test = argument.partition("::")
    for base in (Path(), ROOT, shipped("suites")):
        if (base / path).exists() and (base != ROOT or path.startswith("suites")):
            return f"{(base / path).resolve()}{separator}{test}"
    raise UsageError(
        f"There is no {path}. The built-in scenarios are in `suites`, and `podtruth list -v` names "
        "them."
    )
