"""`podtruth run`: pytest on the suites, with podtruth's own output and exit codes."""

import argparse
import os
import sys

import pytest
from rich.console import Console

from podtruth.cli.dry_run import describe
from podtruth.cli.progress import LiveProgress
from podtruth.cli.selection import select
from podtruth.judging.result import exit_code
from podtruth.session.host import Host
from podtruth.session.settings import Settings
from podtruth.session.tally import Tally


def main(options: argparse.Namespace) -> int:
    settings = Settings.read(lambda name: getattr(options, name))
    selection = select(options)
    wanted = 1 if settings.terms.namespace else options.workers or settings.workers
    workers = min(wanted, len(selection.scenarios))
    if options.dry_run:
        describe(Console(highlight=False, soft_wrap=True), settings, selection.scenarios, workers)
        return 0
    # A descriptor of our own, because pytest captures standard output while tests run.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w", errors="replace") as terminal:
        console = Console(file=terminal, highlight=False, soft_wrap=True)
        tally = Tally(Host(settings, console), selection.scenarios)
        progress = LiveProgress(console, selection.scenarios)
        try:
            with progress.bar:
                pytest.main(
                    ["-n", str(workers), "--maxschedchunk=1", *selection.arguments],
                    plugins=[tally, progress],
                )
        finally:
            tally.finish()
    if tally.write_error:
        raise tally.write_error
    return 1 if progress.other_failures else exit_code(tally.results.scenarios, settings.strict)
