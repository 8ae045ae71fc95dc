"""Each kind, with its settings, meets each event and its reverse: from rest, and in silence.

The cells are generated, in podtruth/scenario/grid/. Those of one row share a scenario when all of
them are selected, and conftest.py then leaves out their own tests.
"""

import pytest

from podtruth.scenario.grid.cells import rows
from podtruth.scenario.grid.running import run

pytestmark = pytest.mark.min_kubernetes("1.21.0", "policy/v1")


def case(row, name):
    steps = sum(len(event.steps) + len(event.reverse) for event in row.events)
    slow = row.kind == "Job" and row.group.name in ("back-off", "pods", "endings")
    takes = pytest.mark.takes(seconds=8 + 2 * steps + 20 * slow, pods=2 * row.setting.size + 2)
    return pytest.param(row, id=name, marks=takes)


CELLS = [case(cell, cell.cell_id(*cell.events)) for row in rows() for cell in row.cells()]
SHARED = [case(row, row.id) for row in rows() if len(row.events) > 1]


@pytest.mark.parametrize("row", CELLS)
def test_cell(scenario, row):
    """After one event, and after its reverse, every status is true and every step is taken."""
    run(scenario, row)


@pytest.mark.parametrize("row", SHARED)
def test_cells(scenario, row):
    """After each event, and after its reverse, every status is true and every step is taken."""
    run(scenario, row)
