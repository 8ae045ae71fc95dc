"""`podtruth matrix`: a child `podtruth run` for each version in turn, and the grid of them all."""

import argparse
import signal
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from podtruth.check.reasons import Code, Reason
from podtruth.check.result import Results, ScenarioResult, exit_code
from podtruth.commands.bug import aim
from podtruth.commands.child import refuse_one_cluster, run_child
from podtruth.commands.dry_run import describe
from podtruth.commands.manifests import handed_over
from podtruth.commands.selection import select
from podtruth.endings import on_ending
from podtruth.errors import UsageError
from podtruth.history.records import ClusterInfo
from podtruth.report.folder import read_results
from podtruth.report.grid.columns import Run, columns_of
from podtruth.report.grid.folder import GridFolder
from podtruth.report.grid.model import Grid
from podtruth.report.grid.terminal import print_grid
from podtruth.report.terminal import STYLES, plain
from podtruth.report.wording import totals
from podtruth.results.baseline import render_baseline
from podtruth.results.evidence import publish
from podtruth.scenario.session.choice import Chosen
from podtruth.scenario.session.settings import Settings
from podtruth.text import one_line
from podtruth.transient import private_file
from podtruth.versions import Version, check_upgrade, newest_matching

MAX_VERSIONS = 32
NOT_REACHED = "the matrix ended before this version started"


class _Request(NamedTuple):
    version: str
    upgrade_to: str = ""

    def __str__(self) -> str:
        return f"{self.version}-to-{self.upgrade_to}" if self.upgrade_to else self.version


def main(options: argparse.Namespace) -> int:
    said = aim(options)
    requests = _requests(options)
    refuse_one_cluster(options, several=len(requests) > 1)
    options.kubernetes, options.upgrade_to = requests[0].version, requests[0].upgrade_to or None
    settings = Settings.read(lambda name: getattr(options, name))
    with handed_over(options):
        return _run(options, settings, requests, said)


def _run(
    options: argparse.Namespace, settings: Settings, requests: list[_Request], said: list[str]
) -> int:
    _, chosen, items = select(options)
    scenarios = chosen.scenarios
    console = Console(highlight=False, soft_wrap=True)
    for line in said:
        console.print(plain(line))
    if options.dry_run:
        workers = min(options.workers or settings.workers, len(scenarios))
        describe(console, settings, items, workers)
        console.print(plain(f"The matrix runs this on {', '.join(map(str, requests))}, in turn."))
        return 0
    on_ending(signal.default_int_handler)
    # The baseline may be the folder that this matrix is about to replace.
    copy = render_baseline(settings.baseline) if settings.baseline else b""
    with GridFolder(options.out) as folder, private_file(copy) as baseline:
        if settings.baseline:
            options.arguments = [*options.arguments, f"--baseline={baseline}"]
        matrix = _Matrix(options, console, folder, chosen, requests)
        for index in range(len(requests)):
            if not matrix.run(index):
                break
        grid = matrix.publish()
        print_grid(console, grid, folder.path, verbose=options.verbose)
    return 1 if matrix.other_failures else exit_code(*(column.results for column in grid.columns))


def version_list(text: str | None) -> list[str]:
    requests = [entry.strip() for entry in (text or "").split(",")]
    if not all(requests):
        fault = "has an empty entry" if any(requests) else "names no version"
        raise UsageError(f"--kubernetes {fault}. Write a list like 1.24.3,1.33,latest.")
    if len(requests) > MAX_VERSIONS:
        raise UsageError(
            f"A matrix takes at most {MAX_VERSIONS} versions, not {len(requests)}. Split the "
            "list, and join the results with `podtruth report`."
        )
    versions: list[str] = []
    for request in requests:
        newest_matching(request, ())  # refuses a malformed version
        version = request
        if request != "latest":
            version = ".".join(str(int(part)) for part in request.removeprefix("v").split("."))
        if version in versions:
            raise UsageError(
                f"--kubernetes names {version} twice. Name it once; --repeat runs scenarios again."
            )
        versions.append(version)
    return versions


def _requests(options: argparse.Namespace) -> list[_Request]:
    versions = version_list(options.kubernetes)
    requests = [_Request(version, options.upgrade_to or "") for version in versions]
    if options.upgrades:
        if options.upgrade_to or len(versions) < 2:
            raise UsageError(
                "--upgrades goes from each version of --kubernetes to the next. Name two or more "
                "there, oldest first, and leave --upgrade-to out."
            )
        requests = [_Request(*pair) for pair in pairwise(versions)]
    for request in requests:
        if request.upgrade_to:
            check_upgrade(*request)
    return requests


class _Matrix:
    def __init__(
        self,
        options: argparse.Namespace,
        console: Console,
        folder: GridFolder,
        chosen: Chosen,
        requests: list[_Request],
    ) -> None:
        self._options, self._console, self._folder = options, console, folder
        self._chosen, self._requests = chosen, requests
        self.other_failures = False
        folder.begin([str(request) for request in requests])
        # Every column starts out inconclusive, so that a killed matrix is never green.
        self._runs = [self._unstarted(request, NOT_REACHED) for request in requests]
        self.publish()

    def publish(self) -> Grid:
        return self._folder.publish(columns_of(self._runs))

    def run(self, index: int) -> bool:
        """Fill a column, and say whether to go on."""
        request, placeholder, start = self._requests[index], self._runs[index], time.monotonic()
        self._console.print(plain(f"[{index + 1}/{len(self._runs)}] {request}", "bold"))
        upgrade = [f"--upgrade-to={request.upgrade_to}"] if request.upgrade_to else []
        ending = run_child(self._options, request.version, placeholder.path, *upgrade)
        results = read_results(placeholder.path)
        if ending.complaint:
            self._console.print(plain(ending.complaint, STYLES["inconclusive"]))
        if results != placeholder.results:
            self._runs[index] = Run(self._resolved(placeholder.path, results), results)
            # Plain tests among the scenarios can fail too, and results.json does not list them.
            self.other_failures |= ending.code == 1 != exit_code(results)
            seconds = time.monotonic() - start
            self._console.print(plain(f"{totals(results.scenarios)} in {seconds:.0f} s"))
        elif not ending.interrupted:
            cause = one_line(ending.complaint, 2000) or f"its run ended with status {ending.code}"
            self._runs[index] = self._unstarted(request, f"it could not start. {cause}")
        self.publish()
        return not ending.interrupted

    def _unstarted(self, request: _Request, reason: str) -> Run:
        provider = self._options.provider
        nodes = "simulated" if provider == "embedded" else "real"
        results = Results(
            cluster=ClusterInfo(
                provider=provider,
                version=request.version,
                nodes=nodes,
                upgrade_to=request.upgrade_to,
            ),
            strict=self._options.strict,
            scenarios=tuple(
                ScenarioResult(
                    id=id_, verdict="inconclusive", reasons=(Reason(Code.NO_CLUSTER, reason),)
                )
                for id_ in self._chosen.scenarios
            ),
        )
        with self._folder.column(str(request)) as column:
            publish(column, results)
        return Run(column.path, results)

    def _resolved(self, path: Path, results: Results) -> Path:
        """Rename `1.34` to `1.34.3`, unless another column or anyone's files have that name."""
        if path.name.count(".") < 2 and not results.cluster.upgrade_to:
            with suppress(OSError, UsageError):
                return path.rename(path.with_name(str(Version.parse(results.cluster.version))))
        return path
