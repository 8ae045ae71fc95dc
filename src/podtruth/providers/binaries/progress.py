"""Showing a download: a bar on a terminal, and plain lines anywhere else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn


@contextmanager
def download_progress(
    console: Console, title: str, size: int | None
) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the length of each piece that arrives."""
    if not console.is_terminal:
        console.print(f"Downloading {title}" + (f" ({size / 1e6:.0f} MB)" if size else ""))
        yield lambda _: None
        return
    columns = ("{task.description}", BarColumn(), DownloadColumn(), TransferSpeedColumn())
    with Progress(*columns, console=console) as progress:
        task = progress.add_task(f"Downloading {title}", total=size)
        yield lambda length: progress.advance(task, length)
