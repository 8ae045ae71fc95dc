"""What earlier releases wrote still opens whole."""

import json
import shutil
from pathlib import Path

import pytest

from podtruth.history.records import FORMAT
from tests.commands import podtruth, scenarios


@pytest.fixture(params=range(1, FORMAT), ids="format-{}".format)
def released(request):
    """A results folder whose history is in an earlier format. Each such format needs one."""
    return Path(__file__).with_name(f"format-{request.param}")


def test_its_results_folder_is_drawn_again_with_the_same_findings(released, tmp_path):
    source = shutil.copytree(released, tmp_path / "run")
    assert podtruth("report", source, "--out", tmp_path / "out").returncode == 0
    for name, old in scenarios(source).items():
        new = scenarios(tmp_path / "out")[name]
        assert new["verdict"] == old["verdict"]
        assert [{key: f[key] for key in old["findings"][0]} for f in new["findings"]] == old[
            "findings"
        ]
        assert (tmp_path / "out" / new["timeline"]).is_file()


def test_its_bundle_gives_the_same_findings(released, tmp_path):
    (old,) = json.loads((released / "results.json").read_text())["scenarios"]
    assert podtruth("check", released / old["bundle"], "--out", tmp_path).returncode == 0
    (new,) = scenarios(tmp_path).values()
    said = [[(f["message"], f["known"]) for f in entry["findings"]] for entry in (old, new)]
    assert said[0] == said[1]


def test_its_history_is_written_again_in_the_present_format_with_the_same_result(
    released, tmp_path
):
    (old,) = scenarios(released).values()
    assert podtruth("check", released / old["history"], "--out", tmp_path / "a").returncode == 0
    (first,) = scenarios(tmp_path / "a").values()
    written = tmp_path / "a" / first["history"]
    assert json.loads(written.read_text().partition("\n")[0])["format"] == FORMAT
    assert podtruth("check", written, "--out", tmp_path / "b").returncode == 0
    assert list(scenarios(tmp_path / "b").values()) == [first]
