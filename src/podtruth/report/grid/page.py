"""The grid in HTML."""

from itertools import groupby

from podtruth.check.result import VERDICTS, ScenarioResult
from podtruth.report.folder import INDEX
from podtruth.report.grid.columns import Column
from podtruth.report.grid.model import Cell, Grid, Row
from podtruth.report.grid.terminal import RATES
from podtruth.report.pages.environment import render_page
from podtruth.report.wording import telling, totals


def render_grid_page(grid: Grid) -> str:
    eventful = {row.scenario for row in grid.eventful}
    return render_page(
        "grid/grid.html",
        styles=["grid/grid.css"],
        grid=grid,
        eventful=_by_suite(grid.eventful),
        uneventful=_by_suite([row for row in grid.rows if row.scenario not in eventful]),
        verdicts=VERDICTS,
        rates=RATES,
        totals=totals,
        target=_target,
        hint=_hint,
        doubt_of={
            (row.scenario, doubt.column.folder): number
            for number, doubt in enumerate(grid.doubts, 1)
            for row in doubt.rows
        },
    )


def _by_suite(rows: list[Row]) -> list[tuple[str, list[Row]]]:
    return [(suite, list(group)) for suite, group in groupby(rows, lambda row: row.suite)]


def _target(column: Column, run: ScenarioResult | None) -> str:
    """A run with no timeline has its reasons on its column's own page."""
    return f"{column.folder}/{run.timeline if run and run.timeline else INDEX}"


def _hint(cell: Cell) -> str:
    gravest = cell.runs[0]
    said = [*(finding.message for finding in telling(gravest)), *map(str, gravest.reasons)][:1]
    verdict = totals(cell.runs) if len(cell.runs) > 1 else gravest.verdict
    return " \N{MIDDLE DOT} ".join(filter(None, [verdict, *said, cell.change, cell.between]))
