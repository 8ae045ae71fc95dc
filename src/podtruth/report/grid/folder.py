"""A grid's folder: a results folder for each column, the pages, and the list of its columns."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from podtruth.errors import UsageError
from podtruth.report.folder import INDEX, JUNIT, RESULTS, SUMMARY, ResultsFolder, inside
from podtruth.report.grid.columns import Column
from podtruth.report.grid.model import Grid
from podtruth.report.grid.page import render_grid_page
from podtruth.report.grid.summary import render_grid_summary

MANIFEST = "matrix.json"
MAX_MANIFEST_BYTES = 1 << 20

_FolderName = Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,99}\Z")]


class _Manifest(msgspec.Struct):
    podtruth_columns: tuple[_FolderName, ...]


def listed_columns(folder: Path) -> list[Path] | None:
    """The folders of a grid's columns; None if this is not a grid's folder."""
    path = inside(folder, MANIFEST)
    try:
        if not path.is_file() or path.stat().st_size > MAX_MANIFEST_BYTES:
            return None
        names = msgspec.json.decode(path.read_bytes(), type=_Manifest).podtruth_columns
    except (OSError, msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        return None
    return [inside(folder, name) for name in names]


class GridFolder(ResultsFolder):
    def __enter__(self) -> "GridFolder":
        return self

    def column(self, name: str) -> ResultsFolder:
        return ResultsFolder(str(inside(self.path, name)))

    def begin(self, names: Sequence[str]) -> None:
        """Make way for these columns. Nothing is removed unless all of them can be written."""
        for name in names:
            with self.column(name):
                pass
        earlier = [path.name for path in listed_columns(self.path) or ()]
        for name in dict.fromkeys([*earlier, *names]):
            self._remove_column(name)
        self._list(names)

    def publish(self, columns: Sequence[Column]) -> Grid:
        grid = Grid(columns)
        self._list([column.folder for column in columns])
        self.write(INDEX, render_grid_page(grid).encode())
        self.write(SUMMARY, render_grid_summary(grid).encode())
        return grid

    def _list(self, names: Sequence[str]) -> None:
        self.write(MANIFEST, msgspec.json.encode(_Manifest(tuple(names))) + b"\n")

    def _remove_column(self, name: str) -> None:
        # The errors mean that it holds someone else's files too, which stay.
        with suppress(UsageError, OSError), self.column(name) as column:
            column.clear()
            for file in (INDEX, JUNIT, SUMMARY, RESULTS):
                (column.path / file).unlink(missing_ok=True)
            column.path.rmdir()

    def _claim(self) -> None:
        if (self.path / RESULTS).exists():
            raise UsageError(
                f"{self.path} holds a single run, whose pages would be replaced. "
                "Give another folder with --out."
            )
        if (self.path / MANIFEST).exists() and not self._holds_results():
            raise UsageError(
                f"{self.path / MANIFEST} is not from podtruth, and would be replaced. "
                "Give another folder with --out."
            )
        super()._claim()

    def _holds_results(self) -> bool:
        return listed_columns(self.path) is not None
