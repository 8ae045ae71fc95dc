"""`podtruth check`: judge a saved history again."""

import argparse
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console

from podtruth.errors import UsageError
from podtruth.history.file import encode_history, read_history
from podtruth.judging.result import Results, exit_code
from podtruth.judging.verdict import judge
from podtruth.report.folder import ResultsFolder, history_path
from podtruth.report.terminal import print_summary


def main(options: argparse.Namespace) -> int:
    source = Path(options.history)
    history = read_history(source)
    if options.out and source.resolve().is_relative_to(Path(options.out, "scenarios").resolve()):
        raise UsageError(
            f"{options.out} holds the run that wrote this history, whose results would be "
            "replaced. Give another folder with --out."
        )
    relative = history_path(history.header.scenario)
    result = replace(judge(history), history=relative)
    results = Results(cluster=history.header.cluster, scenarios=(result,))
    with ResultsFolder(options.out) as folder:
        folder.clear()
        folder.save(results)
        folder.write(relative, encode_history(history))
        print_summary(Console(highlight=False, soft_wrap=True), results, folder.path)
    return exit_code(results.scenarios, options.strict)
