"""The commands and links in the docs."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from podtruth.commands.arguments import parser
from podtruth.shipped import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page):
    return re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_every_command_is_one_that_podtruth_takes():
    lines = [
        line for page in PAGES for b in blocks(page) for line in b.replace("\\\n", "").splitlines()
    ]
    lines += re.findall(r"`(podtruth [^`]+)`", (ROOT / "README.md").read_text())
    commands = [
        m[1] for line in lines if (m := re.search(r"(?:^|[ /])podtruth ([a-z][^|;]+)", line))
    ]
    assert len(commands) > 40
    for command in commands:
        words = shlex.split(command.replace("$shard", "1"), comments=True)
        assert parser().parse_args(words[: words.index("--") if "--" in words else None]).command


@each_page
def test_every_link_leads_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        path, _, anchor = target.partition("#")
        found = page.parent / path if path else page
        assert found.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", found.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


def follow(page, folder):
    """Every command of it, word for word, in one shell."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    script = "".join(
        f'{block}echo "block ended with $?"\n' for block in blocks(ROOT / "docs" / page)
    )
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=os.environ | {"PATH": path},
        text=True,
        stdout=subprocess.PIPE,
    )
    return done.stdout, [*map(int, re.findall(r"block ended with (\d+)", done.stdout))]


@pytest.mark.cluster
@pytest.mark.slow
def test_the_tutorial(tmp_path):
    said, codes = follow("tutorial.md", tmp_path)
    assert codes == [0] * 5, said
    assert "exit code 1" in said
    assert said.count("1 known on Kubernetes 1.34.3") == 2


@pytest.mark.cluster
@pytest.mark.slow
def test_the_tutorial_of_steps(tmp_path):
    said, codes = follow("tutorial-steps.md", tmp_path)
    assert codes == [0] * 5, said
    assert said.count("1 known on Kubernetes 1.33.4") == 3


@pytest.mark.cluster
@pytest.mark.slow
def test_the_operator_tutorial(tmp_path):
    shutil.copytree(ROOT / "examples/fleet", tmp_path, dirs_exist_ok=True)
    said, codes = follow("tutorial-operator.md", tmp_path)
    assert codes == [0, 1, 1], said


@pytest.mark.cluster
@pytest.mark.slow
def test_ci_in_your_repository(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\n")
    said, codes = follow("ci.md", tmp_path)
    assert codes == [0, 0, 0], said
    assert "scenarios/test_ours.py::test_a_scale_up_is_counted" in said and "0 new" in said
