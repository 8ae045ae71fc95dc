"""`podtruth report`: rebuild the pages of a run, or put several runs in one grid."""

import argparse
from pathlib import Path

from rich.console import Console

from podtruth.errors import UsageError
from podtruth.report.folder import ResultsFolder
from podtruth.report.grid.columns import Run, columns_of, with_new_folders
from podtruth.report.grid.folder import GridFolder, listed_columns
from podtruth.report.grid.search import find_runs
from podtruth.report.grid.terminal import print_grid, print_rates
from podtruth.report.terminal import print_summary
from podtruth.results.rebuild import rebuild


def main(options: argparse.Namespace) -> int:
    console = Console(highlight=False, soft_wrap=True)
    sources = [Path(folder) for folder in options.folders]
    out = Path(options.out).resolve() if options.out else None
    runs = find_runs(sources, out)
    only = sources[0] if len(sources) == 1 else None
    if only == runs[0].path:
        with ResultsFolder(options.out or str(only)) as folder:
            results = rebuild(runs[0].path, folder)
            print_summary(console, results, folder.path, verbose=options.verbose)
            print_rates(console, results)
    elif only and listed_columns(only) and out in (None, only.resolve()):
        _draw_grid(console, runs, str(only), in_place=True)
    else:
        for run in runs:
            if out and run.path.resolve().is_relative_to(out):
                raise UsageError(
                    f"{options.out} holds the run {run.path}, which the report could replace. "
                    "Give another folder with --out."
                )
        _draw_grid(console, runs, options.out, in_place=False)
    return 0


def _draw_grid(console: Console, runs: list[Run], out: str | None, *, in_place: bool) -> None:
    """Pages are drawn from the histories, never copied: a stranger's could hold any script."""
    columns = columns_of(runs)
    with GridFolder(out) as folder:
        if not in_place:
            columns = with_new_folders(columns)
            folder.begin([column.folder for column in columns])
        for index, (run, column) in enumerate(zip(runs, columns, strict=True)):
            with (
                console.status(f"Drawing run {index + 1} of {len(runs)}"),
                folder.column(column.folder) as home,
            ):
                columns[index] = column._replace(results=rebuild(run.path, home))
        print_grid(console, folder.publish(columns), folder.path)
