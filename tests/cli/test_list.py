"""From an issue's number to the scenarios and the release that show it."""

import json
import re
import subprocess
import sys

import pytest

from podtruth.shipped import ROOT
from podtruth.waiting import wait_until
from tests.commands import podtruth


def listed(*words):
    return json.loads(podtruth("list", *words, "-o", "json").stdout)


def test_it_lists_the_scenarios_that_pytest_collects():
    command = [sys.executable, "-m", "pytest", "--collect-only", "-q", "suites"]
    lines = [
        line
        for more in ([], ["--podtruth-upgrade-to=latest"])
        for line in subprocess.check_output([*command, *more], cwd=ROOT, text=True).splitlines()
    ]
    collected = {line.partition("[")[0] for line in lines if line.startswith("suites/test_")}
    assert {row["id"].partition("[")[0] for row in listed()["scenarios"]} == collected


def test_a_number_finds_the_bug_and_its_scenarios():
    found = listed("108266")
    assert {bug["issue"]: bug["id"] for bug in found["bugs"]}[108266].startswith("replicaset-")
    assert found["scenarios"]
    assert 108266 not in [bug["issue"] for bug in listed("--kubernetes=1.34.3")["bugs"]]


@pytest.mark.parametrize(
    "name", ["113878", "#113878", "https://github.com/kubernetes/kubernetes/issues/113878#top"]
)
def test_a_bug_chooses_a_release_that_has_it_and_says_so(name):
    done = podtruth("run", "--bug", name, "--dry-run")
    assert done.returncode == 0
    assert re.search(r"this uses Kubernetes 1\.\d+\.\d+, which has the bug", done.stdout)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--bug", "1"], "podtruth list"),
        (["run", "--bug", "replicaset-availabilty-timer"], "Did you mean replicaset-availability"),
        (["bisect", "--kubernetes=1.30.3..1.34.3"], "Say what to bisect"),
        (["bisect", "--bug=108266", "--kubernetes=1.30.3"], "takes a range"),
        (["run", "--provider=kind", "--kubernetes=1.33.4", "--upgrade-to=1.34.0"], "embedded"),
    ],
)
def test_a_mistake_gets_its_remedy(tmp_path, arguments, cause):
    done = podtruth(*arguments, cwd=tmp_path)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


@pytest.mark.cluster
@pytest.mark.slow
def test_up_leaves_a_cluster_until_it_is_stopped_as_it_says(tmp_path):
    said = podtruth("up", "--kubernetes=1.33.4", cwd=tmp_path).stdout
    kubeconfig = re.search(r"KUBECONFIG=(\S+)", said)[1]
    try:
        assert podtruth("status", "-A", "--kubeconfig", kubeconfig).returncode == 3
    finally:
        subprocess.run(re.search(r"kill \d+", said)[0].split(), check=True)
    assert wait_until(lambda: not (tmp_path / kubeconfig).exists(), every=0.2, seconds=30)
