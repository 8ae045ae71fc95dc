"""`podtruth report`: rebuild the pages of a results folder."""

import argparse
from pathlib import Path

from rich.console import Console

from podtruth.report.folder import ResultsFolder, read_results
from podtruth.report.rebuild import rebuild
from podtruth.report.terminal import print_summary


def main(options: argparse.Namespace) -> int:
    source = Path(options.folders[0])
    read_results(source)
    with ResultsFolder(options.out or str(source)) as folder:
        results = rebuild(source, folder)
        print_summary(Console(highlight=False, soft_wrap=True), results, folder.path)
    return 0
