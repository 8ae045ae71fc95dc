"""Operators in scenarios, on a real control plane."""

import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from podtruth.shipped import ROOT
from podtruth.waiting import wait_until
from tests.commands import PODTRUTH, podtruth, scenarios

FLEET = ROOT / "examples/fleet"
OPERATOR = [sys.executable, str(FLEET / "fleet_operator.py")]


@pytest.fixture(autouse=True)
def private_logs(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def running(word):
    return [p for p in psutil.process_iter(["cmdline"]) if word in (p.info["cmdline"] or ())]


@pytest.mark.cluster
def test_each_planted_bug_fails_and_the_correct_operator_passes(tmp_path):
    (tmp_path / "test_fleet.py").write_text(f"""
import pytest

@pytest.mark.parametrize("bug", ["", "frozen-status", "copied-count", "missed-wake-up"])
def test_fleet(scenario, bug):
    fleet = scenario.apply({str(FLEET / "fleet.yaml")!r}, replicas=1)
    operator = scenario.start({OPERATOR!r} + [scenario.namespace] + bug.split())
    fleet.wait_for_pods(ready=1)
    operator.restart()
    scenario.quota(pods=2)
    fleet.scale(4)
    fleet.wait_for_pods(ready=2)
    if not bug:
        assert fleet.expect(replicas=2, readyReplicas=2, observedGeneration=2)
    scenario.settle()
    fleet.scale(2)  # which ends its retries, and with them its syncs by chance
    scenario.hold(1.5)
    fleet.pods()[0].unready()
""")
    done = podtruth("run", "test_fleet.py", "--kubernetes=1.34.3", "--out=out", cwd=tmp_path)
    results = scenarios(tmp_path / "out")
    wrong = {name: {f["field"] for f in entry["findings"]} for name, entry in results.items()}
    assert results["test_fleet[]"]["verdict"] == "pass", done.stdout
    assert "observedGeneration" in wrong["test_fleet[frozen-status]"]
    assert wrong["test_fleet[copied-count]"] == {"replicas"}
    assert wrong["test_fleet[missed-wake-up]"] == {"readyReplicas"}
    assert "a pod was refused" in Path(results["test_fleet[frozen-status]"]["log"]).read_text()
    assert not running(OPERATOR[1])


@pytest.mark.cluster
@pytest.mark.slow
@pytest.mark.parametrize(
    ("bug", "scenario"),
    [
        ("", None),
        ("frozen-status", "quota_cap"),
        ("copied-count", "quota_cap"),
        ("missed-wake-up", "pod_restart"),
        ("keeps-image", "rollout"),
    ],
)
def test_the_core_scenarios_need_no_python(tmp_path, bug, scenario):
    command = shlex.join([*OPERATOR, "{namespace}", *bug.split()])
    arguments = ("--manifest", FLEET / "fleet.yaml", "--operator", command, "--kubernetes=1.34.3")
    done = podtruth("run", *arguments, "-k", scenario or "", "--out=out", cwd=tmp_path)
    verdicts = [entry["verdict"] for entry in scenarios(tmp_path / "out").values()]
    assert verdicts == (["fail"] if bug else ["pass"] * 11), done.stdout


@pytest.mark.cluster
@pytest.mark.slow
def test_a_resource_whose_status_is_pruned_is_no_pass_and_gets_a_draft(tmp_path):
    command = shlex.join([*OPERATOR, "{namespace}", "copied-count"])
    manifest = Path(__file__).with_name("pruned-scale.yaml")
    arguments = ("--manifest", manifest, "--operator", command, "--kubernetes=1.34.3")
    done = podtruth("run", *arguments, "-k", "restart_changes", "--out=out", cwd=tmp_path)
    (entry,) = scenarios(tmp_path / "out").values()
    assert (entry["verdict"], entry["attempts"]) == ("inconclusive", [])
    assert "{group: example.com, kind: Fleet" in " ".join(done.stdout.split())


@pytest.mark.cluster
@pytest.mark.slow
def test_an_operator_that_exits_is_inconclusive_and_one_that_lingers_dies_with_the_run(tmp_path):
    (tmp_path / "test_it.py").write_text("""
def test_exits(scenario):
    scenario.start(["sh", "-c", "echo no such flag; exit 7"])
    scenario.hold(30)

def test_lingers(scenario):
    lingers = "trap '' TERM; (setsid sleep 98765 &); sleep 999"
    scenario.start(["timeout", "999", "sh", "-c", lingers])
    scenario.hold(300)
""")
    command = [*PODTRUTH, "run", "test_it.py", "--kubernetes=1.34.3", "--workers=1", "--out=out"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as run:
        started = wait_until(lambda: running("98765"), every=0.2, seconds=90)
        run.kill()
    assert started
    assert wait_until(lambda: not running("98765"), every=0.2, seconds=10)
    entry = scenarios(tmp_path / "out")["test_exits"]
    assert (entry["verdict"], "exited with 7" in entry["reasons"][0]) == ("inconclusive", True)
    assert "no such flag" in (tmp_path / "out" / entry["log"]).read_text()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--operator=true"], "--operator needs --manifest"),
        (["--manifest", FLEET / "fleet.yaml"], "Fleet ships needs its operator"),
        (
            ["--manifest", FLEET / "fleet.yaml", "--operator=A=1 python"],
            "'A=...', which is no program",
        ),
        (["--manifest", FLEET / "fleet.yaml", "--operator=python 'a"], "Check its quotes"),
        (
            ["--manifest", ROOT / "manifests/job.yaml", "--operator=true"],
            "holds no custom resource",
        ),
    ],
)
def test_bad_usage_is_refused_before_a_cluster_starts(arguments, complaint, tmp_path):
    done = podtruth("run", *arguments, cwd=tmp_path)
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr
