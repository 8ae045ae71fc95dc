"""The cells of the grid, and how a command line selects them. No cluster is needed."""

import re

import pytest

from podtruth.scenario.grid.cells import rows
from podtruth.scenario.grid.events import GROUPS
from podtruth.scenario.grid.settings import SETTINGS
from podtruth.shipped import shipped
from tests.commands import podtruth

ROWS = list(rows())
CELLS = [row.cell_id(event) for row in ROWS for event in row.events]


def test_every_id_is_unique_and_every_step_is_python():
    ids = [*CELLS, *(row.id for row in ROWS if len(row.events) > 1)]
    assert len(ids) == len(set(ids))
    for row in ROWS:
        compile(row.source, row.id, "exec")


def test_no_cell_follows_one_that_cannot_be_undone():
    assert [row.id for row in ROWS if any(event.final for event in row.events[:-1])] == []


def test_every_event_and_every_name_in_a_setting_makes_a_cell():
    met = {event for row in ROWS for event in row.events}
    assert {event for group in GROUPS for event in group.events} == met
    for setting in SETTINGS:
        named = {e.name for row in ROWS if row.setting == setting for e in row.events}
        assert set(setting.meets.split()) <= named, setting.name


def test_each_replaced_scenario_names_a_cell():
    lines = (shipped("suites") / "replaced.txt").read_text().splitlines()[1:]
    assert {line.split()[1] for line in lines} <= set(CELLS)


RECREATE = "test_recreate_stops_every_old_pod_first"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-k", "daemonset-pool"], ["test_cells[daemonset-pool-nodes]"]),
        (["-k", "daemonset-pool-join"], ["test_cell[daemonset-pool-join]"]),
        (
            ["-k", "daemonset-pool and not taint"],
            ["test_cell[daemonset-pool-relabel-node]", "test_cell[daemonset-pool-join]"],
        ),
        (["-k", RECREATE], ["test_cell[deployment-recreate-update]"]),
        ([f"suites/test_rolling_update.py::{RECREATE}"], ["test_cell[deployment-recreate-update]"]),
    ],
    ids=["row", "cell", "some", "old name", "old id"],
)
def test_a_selection_runs_just_its_cells(arguments, expected, tmp_path):
    said = podtruth("run", "--dry-run", *arguments, cwd=tmp_path).stdout
    assert re.findall(r"^suites/\S+::(\S+)$", said, re.MULTILINE) == expected
