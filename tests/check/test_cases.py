"""Histories that were once judged wrongly. Their folder names the right verdict."""

from pathlib import Path

import pytest

from tests.commands import podtruth, scenarios

CASES = sorted(Path(__file__).with_name("cases").glob("*/*.gz"))


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.name.partition(".")[0])
def test_check_gives_the_right_verdict(path, tmp_path):
    done = podtruth("check", path, "--out", tmp_path / "out")
    (entry,) = scenarios(tmp_path / "out").values()
    verdict = path.parent.name
    assert (entry["verdict"], done.returncode) == (
        verdict,
        {"fail": 1, "inconclusive": 3, "known": 0, "pass": 0}[verdict],
    )
