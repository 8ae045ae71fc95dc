"""repro.sh: what it refuses, and what it does on a real control plane."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from podtruth.check.known.catalogue import entry
from podtruth.history.file import read_history
from podtruth.history.records import Fault
from podtruth.report.bundle.repro import recipe_for, render_repro
from podtruth.results.evidence import judged
from podtruth.versions import Version
from podtruth.waiting import wait_until
from tests.report.test_bundle import HOSTILE, lying

BUGS = Path(__file__).parents[1] / "seeded" / "bugs"
needs_kubectl = pytest.mark.skipif(not shutil.which("kubectl"), reason="needs kubectl")

# It logs its calls. Its watches report two Ready pods, and a ReplicaSet that counts seven.
STAND_IN = """#!/bin/sh
printf "%s\\n" "$*" >> calls
case $* in
  *" pods "*--watch*) for n in 1 2; do echo "ADDED|$n|u$n|p$n|rs|||Running|True|||node|."; done ;;
  *--watch*) echo "ADDED|3|rs|1|7||." ;;
  *resourcequota*) echo "{}|{}|{}"; exit ;;
  *) cat > /dev/null; exit ;;
esac
echo watch=true >&2
exec sleep 60
"""


def write_script(folder, history):
    case, result = judged(history)
    (folder / "repro.sh").write_text(render_repro(case, recipe_for(case, result)))


def run_with_stand_in(folder, history, *arguments, stand_in=STAND_IN, **env):
    write_script(folder, history)
    (folder / "kubectl").write_text(stand_in)
    (folder / "kubectl").chmod(0o755)
    return subprocess.run(
        ["sh", "repro.sh", *arguments],
        cwd=folder,
        env={"PATH": f"{folder}:/usr/bin:/bin"} | env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=50,
    )


def test_hostile_names_stay_text(tmp_path):
    write_script(tmp_path, lying(HOSTILE))
    # Each step is run with commands that only log, so that none can stop the script early.
    steps = (tmp_path / "repro.sh").read_text().partition("\n# ---- ")[0]
    commands = "follow create mark stays await"
    logging = "".join(f'{name}() {{ echo "$@" >> calls; }}\n' for name in commands.split())
    done = subprocess.run(
        ["sh", "-ec", f"{steps}\n{logging}reproduce"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "touch pwned" in (tmp_path / "calls").read_text()
    assert not (tmp_path / "pwned").exists()


@pytest.mark.parametrize(
    ("arguments", "env"),
    [([], {}), ([], {"KUBECONFIG": "absent"}), (["--help"], {}), (["one", "two"], {})],
)
def test_it_picks_no_cluster_by_itself(tmp_path, arguments, env):
    done = run_with_stand_in(tmp_path, lying(), *arguments, **env)
    assert (done.returncode, "Usage:" in done.stderr) == (2, True)
    assert not (tmp_path / "calls").exists()


def test_it_prints_the_status_beside_the_pods_and_cleans_up(tmp_path):
    done = run_with_stand_in(tmp_path, lying(), "some-context")
    assert done.returncode == 1, done.stdout + done.stderr
    assert "replicaset/rs .status.readyReplicas: 7" in done.stdout
    assert "THE BUG SHOWED: readyReplicas was wrong, and should have said 2" in done.stdout
    calls = (tmp_path / "calls").read_text().splitlines()
    assert all(call.startswith("--context=some-context ") for call in calls[1:])
    assert " delete namespace " in calls[-1]


def test_a_failed_step_is_not_taken_for_the_bug(tmp_path):
    failing = STAND_IN.replace("case $* in", "case $* in *--validate*) exit 1 ;;")
    done = run_with_stand_in(tmp_path, lying(), "some-context", stand_in=failing)
    assert (done.returncode, "CANNOT TELL" in done.stdout) == (3, True)
    assert " delete namespace " in (tmp_path / "calls").read_text()


def test_it_says_why_it_needs_podtruth(tmp_path):
    done = run_with_stand_in(tmp_path, read_history(BUGS / "job-deadline-lost.jsonl.gz"))
    assert done.returncode == 3
    assert "because it must pause or restart the controller manager" in done.stdout
    assert "podtruth run --kubernetes=1.21.2 suites/" in done.stdout


def test_two_in_three_of_the_recorded_bugs_need_only_kubectl():
    checks = []
    for path in BUGS.glob("*.jsonl.gz"):
        case, result = judged(read_history(path))
        # No script can replay a watch, a fault or an upgrade, and a plain run has none of them.
        if result.findings and not (case.replay.header.passive or case.replay.records(Fault)):
            recipe = recipe_for(case, result)
            subprocess.run(["sh", "-n"], input=render_repro(case, recipe), text=True, check=True)
            checks.append(bool(recipe.check))
    assert sum(checks) >= 2 / 3 * len(checks) > 40


def test_any_count_that_the_bug_froze_shows_it(tmp_path):
    history = read_history(BUGS / "statefulset-frozen-by-quota.jsonl.gz")
    stand_in = STAND_IN.replace("|rs|1|7||", "|web|1|2| readyReplicas=1|").replace("|rs|", "|web|")
    done = run_with_stand_in(tmp_path, history, "some-context", stand_in=stand_in)
    assert done.returncode == 1, done.stdout + done.stderr
    assert "readyReplicas said 1, and should have said 2" in done.stdout


def start(folder, cluster, bug):
    write_script(folder, read_history(BUGS / f"{bug}.jsonl.gz"))
    env = os.environ | {"KUBECONFIG": str(cluster.kubeconfig), "KUBECACHEDIR": str(folder)}
    script = subprocess.Popen(
        ["sh", "repro.sh"], cwd=folder, env=env, stdout=subprocess.PIPE, text=True, process_group=0
    )

    def leftovers():
        command = ["kubectl", "get", "namespaces,nodes,leases", "--all-namespaces", "-o", "name"]
        names = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
        return [name for name in names.split() if "podtruth-repro" in name]

    return script, leftovers


@needs_kubectl
@pytest.mark.parametrize("bug", ["budget-misses-relabelled-pod", "job-suspended-never-completes"])
def test_it_exits_by_whether_the_release_has_the_bug(tmp_path, embedded, kubernetes_version, bug):
    script, _ = start(tmp_path, embedded, bug)
    output = script.communicate(timeout=120)[0]
    assert script.returncode == entry(bug).affects(Version.parse(kubernetes_version)), output


@needs_kubectl
@pytest.mark.slow
@pytest.mark.parametrize(
    ("bug", "moment"),
    [("daemonset-ignores-taint", "tainted"), ("statefulset-omits-finished-pod", "annotate")],
    ids=["nodes", "finalizer"],
)
def test_ctrl_c_leaves_nothing_behind(tmp_path, embedded, bug, moment):
    script, leftovers = start(tmp_path, embedded, bug)
    with script:
        assert any(moment in line for line in script.stdout)
        assert leftovers()
        os.killpg(script.pid, signal.SIGINT)
        assert script.wait(60) == 130
    wait_until(lambda: not leftovers(), every=1, seconds=90)
    assert leftovers() == []
    with pytest.raises(ProcessLookupError):
        os.killpg(script.pid, 0)
